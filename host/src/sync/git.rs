//! A source's bare repository, worked on by the user's own git, so that their credentials and proxies apply.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::SyncError;
use crate::audit::mask;
use crate::config::SourceConfig;
use crate::os;
use crate::os::group::ProcessGroup;
use crate::util::disk;
use crate::util::text::{cut_chars, one_line};

/// Set when wasmhook is started by one of git's own hooks. They would lead git to that repository.
const REPOSITORY_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
];
const SETTINGS: [&str; 4] = [
    "core.hooksPath=/dev/null",
    // An address of that kind is a command line.
    "protocol.ext.allow=never",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
];
/// For git, ssh and Git Credential Manager. An empty GIT_ASKPASS overrides every other such program.
const NO_PROMPTS: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
];

const ROOM_FOR_ERRORS: usize = 1024;
const SHORTEST_ID: usize = 7;
const WHOLE_ID: usize = 40;

/// Whether anybody is there to answer git's questions.
#[derive(Clone, Copy, PartialEq)]
pub enum Attendance {
    Typed,
    Unattended,
}

pub struct Repository {
    pub path: PathBuf,
    attendance: Attendance,
}

/// What a `ref` names.
pub struct Head {
    pub commit: String,
    pub is_tag: bool,
}

impl Attendance {
    /// For one git command.
    fn time_limit(self) -> Duration {
        match self {
            Self::Typed => Duration::from_secs(600),
            Self::Unattended => Duration::from_secs(120),
        }
    }
}

impl Repository {
    /// Makes it if it is missing. The caller holds the store's lock.
    pub async fn open(path: PathBuf, attendance: Attendance) -> Result<Self, SyncError> {
        os::files::create_private_dir(&path).map_err(|error| disk::naming(&path, &error))?;
        remove_lock_files(&path);
        let repository = Self { path, attendance };
        repository.run(&["init", "--bare", "--quiet", "--template="]).await?;
        Ok(repository)
    }

    /// Fetches a damaged repository anew, and gives whether it has. The old one stays until the new one is whole, since
    /// it may hold the commit for a rollback.
    pub async fn replace_if_damaged(path: PathBuf, source: &SourceConfig, dir: &Path) -> Result<bool, SyncError> {
        let present = Self {
            path,
            attendance: Attendance::Typed,
        };
        if !matches!(present.run(&["fsck", "--no-dangling"]).await, Err(SyncError::Git(_))) {
            return Ok(false);
        }
        let fresh_path = present.path.with_extension("new");
        disk::optional(fs::remove_dir_all(&fresh_path))?;
        let fresh = Self::open(fresh_path, Attendance::Typed).await?;
        fresh.fetch(source, dir, None).await?;
        fs::remove_dir_all(&present.path)?;
        fs::rename(&fresh.path, &present.path)?;
        Ok(true)
    }

    /// Makes every branch and tag the same as the server's. A relative address starts at `dir`.
    pub async fn fetch(
        &self,
        source: &SourceConfig,
        dir: &Path,
        time_limit: Option<Duration>,
    ) -> Result<(), SyncError> {
        let all = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
        let time_limit = time_limit.unwrap_or(self.attendance.time_limit());
        self.fetch_refs(source, dir, &all, time_limit).await
    }

    /// For a commit that no branch or tag holds any more. Many servers still give it out.
    pub async fn fetch_commit(&self, source: &SourceConfig, dir: &Path, commit: &str) -> Result<(), SyncError> {
        self.fetch_refs(source, dir, &[commit], self.attendance.time_limit())
            .await
    }

    async fn fetch_refs(
        &self,
        source: &SourceConfig,
        dir: &Path,
        refs: &[&str],
        time_limit: Duration,
    ) -> Result<(), SyncError> {
        let mut git = self.command();
        git.current_dir(dir)
            .args(["fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules"])
            .args(["--", &source.git])
            .args(refs);
        let cause = match self.finish(git, Stdio::null(), time_limit).await {
            Ok(()) => return Ok(()),
            Err(SyncError::Git(said)) => SyncError::Git(source.without_credentials(&said)),
            Err(other) => other,
        };
        Err(SyncError::Unreachable {
            address: source.address(),
            cause: Box::new(cause),
        })
    }

    pub async fn head_of(&self, reference: &str) -> Result<Head, SyncError> {
        // Git would let a branch of that name stand in for the commit.
        if let Some(id) = self.object_with_id(reference).await? {
            let commit = self.commit_named(&id).await?;
            return Ok(Head { commit, is_tag: false });
        }
        let of_tag = self.commit_named(&format!("refs/tags/{reference}")).await;
        let of_branch = self.commit_named(&format!("refs/heads/{reference}")).await;
        match (of_tag, of_branch) {
            // Git would take the tag, which anyone who may push one could use to stand in for a protected branch.
            (Ok(_), Ok(_)) => Err(SyncError::AmbiguousRef(reference.into())),
            (Ok(commit), Err(_)) => Ok(Head { commit, is_tag: true }),
            (Err(_), Ok(commit)) => Ok(Head { commit, is_tag: false }),
            (Err(_), Err(_)) => Ok(Head {
                commit: self.commit_named(reference).await?,
                is_tag: reference.starts_with("refs/tags/"),
            }),
        }
    }

    /// The one object whose id starts so. A short word such as `2026` is taken for a name.
    async fn object_with_id(&self, start: &str) -> Result<Option<String>, SyncError> {
        if start.len() < SHORTEST_ID || !start.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let found = self.run(&["rev-parse", &format!("--disambiguate={start}")]).await?;
        match String::from_utf8_lossy(&found).lines().collect::<Vec<_>>()[..] {
            [id] => Ok(Some(id.into())),
            [] if start.len() < WHOLE_ID => Ok(None),
            _ => Err(SyncError::NoRef(start.into())),
        }
    }

    /// The whole id of the commit that any of git's expressions names.
    pub async fn commit_named(&self, name: &str) -> Result<String, SyncError> {
        let expression = format!("{name}^{{commit}}");
        let found = self
            .run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &expression])
            .await;
        match found {
            Ok(output) => Ok(String::from_utf8_lossy(&output).trim().into()),
            Err(SyncError::Git(_)) => Err(SyncError::NoRef(name.into())),
            Err(other) => Err(other),
        }
    }

    /// In doubt, it is not.
    pub async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", older, newer]).await.is_ok()
    }

    /// Gives its standard output.
    pub async fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, SyncError> {
        let output = tempfile::tempfile_in(&self.path)?;
        self.run_into(arguments, &output).await?;
        read_from_start(output)
    }

    pub async fn run_into(&self, arguments: &[&str], output: &File) -> Result<(), SyncError> {
        let mut git = self.command();
        git.args(arguments);
        self.finish(git, output.try_clone()?.into(), self.attendance.time_limit())
            .await
    }

    /// The streams are files and not pipes, which a shared ssh connection would hold open after git has ended.
    async fn finish(&self, mut git: Command, stdout: Stdio, limit: Duration) -> Result<(), SyncError> {
        let errors = self
            .file_for_errors()
            .map_err(|error| disk::naming(&self.path, &error))?;
        git.stdin(Stdio::null()).stdout(stdout).stderr(errors.try_clone()?);
        // Ends ssh along with git. Under a person's command they stay in the terminal's group, where they can prompt.
        let group = match self.attendance {
            Attendance::Unattended => Some(ProcessGroup::start()?),
            Attendance::Typed => None,
        };
        if let Some(group) = &group {
            group.admit(&mut git);
        }
        let mut git = tokio::process::Command::from(git);
        let mut child = git.kill_on_drop(true).spawn().map_err(SyncError::NoGit)?;
        let ended = tokio::time::timeout(limit, child.wait()).await;
        if ended.or(Err(SyncError::TimedOut(limit.as_secs())))??.success() {
            return Ok(());
        }
        // Callers take a failure for an answer, such as that there is no such branch. On a full disk it is none.
        disk::check_writable(&self.path)?;
        Err(SyncError::Git(complaint(&read_from_start(errors)?)))
    }

    /// It starts as blank space, so that git can still say why it fails once it has filled the disk.
    fn file_for_errors(&self) -> io::Result<File> {
        let mut file = tempfile::tempfile_in(&self.path)?;
        file.write_all(&[b' '; ROOM_FOR_ERRORS])?;
        file.rewind()?;
        Ok(file)
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            git.env_remove(variable);
        }
        match os::process::absolute_search_path() {
            Some(search_path) => git.env("PATH", search_path),
            None => git.env_remove("PATH"),
        };
        git.current_dir(&self.path).arg("--git-dir").arg(&self.path);
        for setting in SETTINGS {
            git.args(["-c", setting]);
        }
        if self.attendance == Attendance::Unattended {
            git.envs(NO_PROMPTS).args(["-c", "credential.interactive=false"]);
        }
        git
    }
}

fn read_from_start(mut file: File) -> Result<Vec<u8>, SyncError> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Git's first paragraph, on one line. The rest is general advice.
fn complaint(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let lines: Vec<&str> = text.trim().lines().take_while(|line| !line.is_empty()).collect();
    one_line(cut_chars(&mask(&lines.join(" ")), 400))
}

/// A git that was killed leaves them, and would fail on them for ever.
fn remove_lock_files(folder: &Path) {
    for path in disk::list(folder).unwrap_or_default() {
        if path.is_dir() && !path.ends_with("objects") {
            remove_lock_files(&path);
        } else if disk::has_extension(&path, "lock") {
            fs::remove_file(path).ok();
        }
    }
}
