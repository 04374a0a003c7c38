//! Where a directory's fetched sources are kept. `sync` writes here, and a call only reads.
//!
//! Each source has a git repository, a status for each `ref` that it has had, and a folder for each revision.
//! A revision's folder gets its name only once it has been verified and has loaded whole, and never changes after that.
//! Its `manifest` shows if it has been damaged since.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::manifest::{self, Flaw};
use crate::config::{Pin, SourceConfig, short_commit};
use crate::os::{self, folders};
use crate::util::{digest, disk, stored, worktree};

const VERSION: u32 = 1;

/// One source's part of the store.
pub struct Store {
    folder: PathBuf,
    /// It is in the managed directory, and every user reads it.
    is_shared: bool,
}

/// All that decides which files a source brings, and who has vouched for them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub commit: String,
    pub path: String,
    /// One of these has signed it, unless there are none.
    pub signers: BTreeSet<String>,
}

/// How a source stands for one `ref`. A repository's branches and worktrees may each name another.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Status {
    /// Set when it is written.
    pub v: u32,
    /// The revision that was last taken into use.
    pub last_good: Option<Revision>,
    /// How that was chosen. It stands in for the lock file where that has no entry.
    pub pin: Option<Pin>,
    /// When it was last tried to bring the source up to date.
    pub tried_at: u64,
    /// Why that failed.
    pub failure: Option<String>,
    /// The file is damaged, or from a later release.
    #[serde(skip)]
    pub is_unreadable: bool,
}

impl Revision {
    pub fn of(source: &SourceConfig, commit: &str) -> Self {
        Self {
            commit: commit.into(),
            path: source.path.clone(),
            signers: source.signers.clone(),
        }
    }
}

impl Store {
    /// A repository's worktrees share one, so that a new worktree is guarded at once.
    pub(super) fn locate(dir: &Path, is_managed: bool, source: &str) -> io::Result<Self> {
        let of_directory = if is_managed {
            dir.join("sources")
        } else {
            let name = digest::of_path(&worktree::shared_path(dir));
            folders::state()?.join("sources").join(name)
        };
        Ok(Self {
            folder: of_directory.join(source),
            is_shared: is_managed,
        })
    }

    pub fn repository(&self) -> PathBuf {
        self.folder.join("git")
    }

    pub fn revisions(&self) -> PathBuf {
        self.folder.join("revisions")
    }

    pub fn folder_of(&self, revision: &Revision) -> PathBuf {
        let mut parts = vec![revision.commit.as_bytes(), revision.path.as_bytes()];
        parts.extend(revision.signers.iter().map(String::as_bytes));
        let name = format!("{}-{}", short_commit(&revision.commit), digest::key(&parts));
        self.revisions().join(name)
    }

    /// Whether it is there with every file as it was fetched. An error if a later release has stored it.
    pub fn has(&self, revision: &Revision) -> Result<bool, Flaw> {
        match manifest::check_all(&self.folder_of(revision)) {
            Ok(()) => Ok(true),
            Err(Flaw::Damaged(_)) => Ok(false),
            Err(later) => Err(later),
        }
    }

    pub fn status(&self, reference: &str) -> Status {
        read_status(&self.status_file(reference))
    }

    /// The last good revision under any `ref`.
    pub fn last_good(&self) -> Option<Revision> {
        let files = disk::list(&self.statuses()).unwrap_or_default();
        let statuses = files.iter().map(|path| read_status(path));
        let with_revision = statuses.filter(|status| status.last_good.is_some());
        with_revision.max_by_key(|status| status.tried_at)?.last_good
    }

    /// An error if the status is a later release's, which must not be written over.
    pub fn check_format(&self, reference: &str) -> io::Result<()> {
        stored::refuse_later(&self.status_file(reference), VERSION.into())
    }

    pub fn set_status(&self, reference: &str, mut status: Status) -> io::Result<()> {
        status.v = VERSION;
        let path = self.status_file(reference);
        let written = disk::replace(&path, &serde_json::to_vec(&status)?, self.file_permissions());
        written.map_err(|error| disk::naming(&path, &error))
    }

    /// Makes the store, and waits until no other process is changing any source of this directory.
    pub fn lock(&self) -> io::Result<File> {
        let take = || {
            self.create_folder(&self.revisions())?;
            self.create_folder(&self.statuses())?;
            // Private, or any user could hold up root's `sync`.
            let file = disk::open_private(
                &self.folder.with_file_name(".lock"),
                OpenOptions::new().create(true).append(true),
            )?;
            file.lock()?;
            Ok(file)
        };
        take().map_err(|error| disk::naming(&self.folder, &error))
    }

    pub fn create_folder(&self, path: &Path) -> io::Result<()> {
        if self.is_shared {
            os::files::create_shared_dir(path)
        } else {
            os::files::create_private_dir(path)
        }
    }

    pub fn file_permissions(&self) -> std::fs::Permissions {
        if self.is_shared {
            os::files::shared_permissions()
        } else {
            os::files::private_permissions()
        }
    }

    fn statuses(&self) -> PathBuf {
        self.folder.join("status")
    }

    fn status_file(&self, reference: &str) -> PathBuf {
        self.statuses().join(digest::short(reference))
    }
}

fn read_status(path: &Path) -> Status {
    let text = match disk::read_text(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Status::default(),
        text => text.unwrap_or_default(),
    };
    match serde_json::from_str::<Status>(&text) {
        Ok(status) if status.v == VERSION => status,
        _ => Status {
            failure: Some(format!("{} is damaged, or from a later release", path.display())),
            is_unreadable: true,
            ..Status::default()
        },
    }
}
