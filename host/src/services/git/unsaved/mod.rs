//! Finds the work that git could not bring back, among the paths that a command is about to delete or overwrite.

mod build_output;
pub mod listing;
mod patterns;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use futures_util::future::try_join;
use serde::{Deserialize, Serialize};

pub use patterns::Patterns;

use super::history;
use super::program::GitError;
use crate::os::names;
use crate::util::disk;
use crate::util::worktree::Worktree;
use build_output::{declares_itself_disposable, is_build_output};
use listing::{IndexEntry, Lister, Status};

/// One more than a snapshot takes.
const MAX_FILES: usize = 10_001;
/// macOS leaves one in each folder that has been looked at. It is nobody's work.
const FINDERS_FILE: &str = ".DS_Store";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Changed,
    Staged,
    Conflicted,
    Untracked,
    InUntrackedFolder,
    Ignored,
    Repository,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    #[serde(with = "names::as_text")]
    pub path: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnsavedWork {
    pub root: String,
    pub files: Vec<Work>,
    pub truncated: bool,
}

pub struct Search<'a> {
    patterns: &'a Patterns,
    kinds: &'a [Kind],
    /// The tops of the working trees that are still to be looked at, and of all that have been met.
    pending: Vec<PathBuf>,
    met: BTreeSet<PathBuf>,
    /// The one that is being looked at is not the one that the question was put in.
    is_in_other_repository: bool,
    /// In the order found, with each path under the first of its kinds.
    found: Vec<Work>,
    found_paths: BTreeSet<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn new(patterns: &'a Patterns, kinds: &'a [Kind]) -> Self {
        let mut search = Self {
            patterns,
            kinds,
            pending: Vec::new(),
            met: BTreeSet::new(),
            is_in_other_repository: false,
            found: Vec::new(),
            found_paths: BTreeSet::new(),
        };
        // What is staged can be lost at a path where there is no file, though not by deleting that.
        let needs_file = search.wants(Kind::Repository) || !search.wants(Kind::Staged);
        let mut top_by_folder = BTreeMap::new();
        for start in &patterns.starts {
            let folder = match start.symlink_metadata() {
                Ok(meta) if meta.is_dir() => start,
                Err(_) if needs_file => continue,
                _ => start.parent().unwrap_or(start),
            };
            let top = top_by_folder.entry(folder).or_insert_with(|| Worktree::around(folder));
            if let Some(worktree) = top {
                search.meet(&worktree.top);
            }
        }
        search
    }

    pub fn has_repository(&self) -> bool {
        !self.met.is_empty()
    }

    /// `revision` is one that is about to be checked out in the working tree at `root`.
    pub async fn run(mut self, root: &Path, revision: Option<&str>) -> Result<UnsavedWork, GitError> {
        while let Some(top) = self.pending.pop()
            && !self.is_full()
        {
            self.is_in_other_repository = top != root;
            self.look_at(&top, revision.filter(|_| top == root)).await?;
        }
        Ok(UnsavedWork {
            root: root.to_string_lossy().into(),
            truncated: self.is_full(),
            files: self.found,
        })
    }

    async fn look_at(&mut self, top: &Path, revision: Option<&str>) -> Result<(), GitError> {
        let patterns = self.patterns;
        let is_asked_whole = top.ancestors().any(|folder| patterns.starts.contains(folder));
        let paths: Vec<&PathBuf> = patterns.starts_below(top).filter(|_| !is_asked_whole).collect();
        let lister = Lister::new(top, &paths).await?;
        let found_before = self.found.len();

        let untracked_kinds = [Kind::Untracked, Kind::InUntrackedFolder, Kind::Ignored];
        let with_untracked = untracked_kinds.iter().any(|kind| self.wants(*kind));
        let (status, unusual) = try_join(lister.status(with_untracked), self.unusual_entries(&lister)).await?;
        self.add_status(&status).await;
        for entry in unusual {
            if entry.is_submodule {
                self.meet_if_repository(&entry.path);
            } else if entry.path.is_file() && (self.wants(Kind::Ignored) || patterns.starts.contains(&entry.path)) {
                self.add_unasked(entry.path, Kind::Ignored);
            }
        }
        if let Some(revision) = revision {
            let overwritten = lister.only_in(revision).await?.into_iter();
            for path in overwritten.filter(|path| path.symlink_metadata().is_ok_and(|meta| !meta.is_dir())) {
                self.add_unasked(path, Kind::Untracked);
            }
        }
        let holds_work = self.found.len() > found_before;
        self.add_if_deleted_whole(top, &lister, holds_work).await
    }

    /// Submodules, and files whose changes git does not report. No stash would lift a denial over those, so they are
    /// looked for only under a delete, or by name.
    async fn unusual_entries(&self, lister: &Lister<'_>) -> Result<Vec<IndexEntry>, GitError> {
        if !self.wants(Kind::Changed) || !(self.wants(Kind::Repository) || lister.is_narrowed()) {
            return Ok(Vec::new());
        }
        lister.index(|entry| entry.is_submodule || entry.is_overlooked).await
    }

    async fn add_status(&mut self, status: &Status) {
        for (path, kind) in &status.tracked {
            self.add(path.clone(), *kind);
        }
        for path in status.removed.iter().filter(|path| path.is_file()) {
            self.add(path.clone(), Kind::Staged);
        }
        if self.wants(Kind::Untracked) {
            for path in &status.untracked {
                self.add_tree(path, Kind::Untracked, &status.ignored).await;
            }
        }
        if self.wants(Kind::Ignored) {
            for path in &status.ignored {
                if !is_part_of_build_output(path, &status.ignored) {
                    self.add_tree(path, Kind::Ignored, &BTreeSet::new()).await;
                }
            }
        }
    }

    /// A file, or what a folder holds, less the paths in `left_out`.
    async fn add_tree(&mut self, path: &Path, kind: Kind, left_out: &BTreeSet<PathBuf>) {
        let mut pending = vec![(path.to_owned(), kind)];
        while let Some((path, kind)) = pending.pop()
            && !self.is_full()
        {
            // The other policies, and the timers, share this thread.
            tokio::task::consume_budget().await;
            let Ok(meta) = path.symlink_metadata() else { continue };
            if path.ends_with(FINDERS_FILE) {
                continue;
            }
            if meta.is_file() || meta.is_symlink() {
                self.add(path, kind);
            } else if meta.is_dir() && self.should_enter(&path, kind) {
                let is_new_folder = kind != Kind::Ignored && !self.patterns.starts.contains(&path);
                let kind = if is_new_folder { Kind::InUntrackedFolder } else { kind };
                // What cannot be listed cannot be deleted either.
                let entries = disk::list(&path).unwrap_or_default().into_iter().rev();
                pending.extend(
                    entries
                        .filter(|entry| !left_out.contains(entry))
                        .map(|entry| (entry, kind)),
                );
            }
        }
    }

    fn should_enter(&mut self, folder: &Path, kind: Kind) -> bool {
        let is_worthless = declares_itself_disposable(folder) || (kind == Kind::Ignored && is_build_output(folder));
        self.wants(kind) && self.patterns.may_match_below(folder) && !is_worthless && !self.meet_if_repository(folder)
    }

    /// A repository that goes with its `.git` and holds any work is saved whole, so that it can be used again.
    async fn add_if_deleted_whole(
        &mut self,
        top: &Path,
        lister: &Lister<'_>,
        holds_work: bool,
    ) -> Result<(), GitError> {
        let git_dir = top.join(".git");
        let may_go = self.is_in_other_repository && self.wants(Kind::Repository);
        if !may_go || !git_dir.is_dir() || !self.patterns.matches(&git_dir.join("objects")) {
            return Ok(());
        }
        if holds_work || history::has_unpushed(top).await? {
            self.found.push(Work {
                path: git_dir,
                kind: Kind::Repository,
            });
            for entry in lister.index(|entry| !entry.is_submodule).await? {
                self.add(entry.path, Kind::Repository);
            }
        }
        Ok(())
    }

    /// Says whether the folder is the top of a working tree.
    fn meet_if_repository(&mut self, folder: &Path) -> bool {
        let is_repository = folder.join(".git/HEAD").is_file() || folder.join(".git").is_file();
        if is_repository && self.wants(Kind::Repository) && self.patterns.may_match_below(folder) {
            self.meet(folder);
        }
        is_repository
    }

    fn meet(&mut self, top: &Path) {
        if self.met.insert(top.into()) {
            self.pending.push(top.into());
        }
    }

    fn add(&mut self, path: PathBuf, kind: Kind) {
        if self.wants(kind) {
            self.add_unasked(path, kind);
        }
    }

    fn add_unasked(&mut self, path: PathBuf, kind: Kind) {
        if !self.is_full() && self.patterns.matches(&path) && self.found_paths.insert(path.clone()) {
            self.found.push(Work { path, kind });
        }
    }

    fn wants(&self, kind: Kind) -> bool {
        // A delete takes all of a nested repository, whatever it would take of the outer one.
        self.kinds.contains(&kind) || (self.is_in_other_repository && self.kinds.contains(&Kind::Repository))
    }

    fn is_full(&self) -> bool {
        self.found.len() >= MAX_FILES
    }
}

/// Some folders are ignored entry by entry, as by `dist/*`, by `*.pyc`, or by a `.gitignore` of their own.
fn is_part_of_build_output(path: &Path, ignored: &BTreeSet<PathBuf>) -> bool {
    let Some(folder) = path.parent().filter(|folder| !folder.join(".git").exists()) else {
        return false;
    };
    let is_emptied = folder.ends_with("__pycache__") || ignored.contains(&folder.join(".gitignore"));
    (is_emptied || path.is_dir()) && is_build_output(folder)
}

/// Whether git tracks the file, and it is as HEAD has it.
pub async fn is_committed(file: &PathBuf) -> Result<bool, GitError> {
    let Some(worktree) = file.parent().and_then(Worktree::around).filter(|_| file.is_file()) else {
        return Ok(false);
    };
    let lister = Lister::new(&worktree.top, &[file]).await?;
    let is_watched = |entry: &IndexEntry| entry.path == *file && !entry.is_overlooked;
    let (status, entries) = try_join(lister.status(false), lister.index(is_watched)).await?;
    Ok(status.tracked.is_empty() && !entries.is_empty())
}
