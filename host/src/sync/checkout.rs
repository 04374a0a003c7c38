//! From a commit to a revision's folder.
//!
//! The files are written here and not by `git checkout`, so that no filter runs and no link leads out of the folder.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::SyncError;
use super::git::Repository;
use crate::catalog::manifest::{MANIFEST_FILE, Manifest};
use crate::catalog::store::{Revision, Store};
use crate::catalog::{Catalog, CompileWait, Compiled};
use crate::model::Mode;
use crate::model::source_names::source_of;
use crate::pipeline::classify;
use crate::util::disk::{self, MIB};

const MAX_FILES: usize = 2000;
const MAX_MEBIBYTES: u64 = 512;
/// For rollbacks, and for worktrees whose lock files differ.
const REVISIONS_KEPT: usize = 5;
/// Longer than any call that may still be running one.
const KEPT_AFTER_USE: Duration = Duration::from_secs(3600);
const SYMLINK_MODE: &str = "120000";

#[derive(Debug, PartialEq)]
pub struct Blob {
    id: String,
    size: u64,
    path: String,
}

/// A revision's files, where no call looks for them. They are removed when it is dropped.
pub struct Staged {
    holder: TempDir,
    pub folder: PathBuf,
}

impl Staged {
    /// Lets calls see it. A damaged copy that is in its place goes.
    pub fn move_to(&self, place: &Path) -> io::Result<()> {
        disk::optional(fs::rename(place, self.holder.path().join("damaged")))?;
        fs::rename(&self.folder, place)
    }
}

pub async fn stage(repository: &Repository, store: &Store, revision: &Revision) -> Result<Staged, SyncError> {
    let blobs = list_blobs(repository, revision).await?;
    remove_leftovers(store);
    // Its dot tells it from a revision, if this process is killed.
    let holder = tempfile::Builder::new().prefix(".").tempdir_in(store.revisions())?;
    let folder = holder.path().join("files");
    store.create_folder(&folder)?;
    let mut manifest = Manifest::default();
    for blob in blobs {
        let path = folder.join(&blob.path);
        store.create_folder(path.parent().unwrap_or(&folder))?;
        let file = File::create_new(&path).map_err(|error| disk::naming(Path::new(&blob.path), &error))?;
        repository.run_into(&["cat-file", "blob", &blob.id], &file).await?;
        file.set_permissions(store.file_permissions())?;
        file.sync_all()?;
        manifest.add(&folder, &blob.path)?;
    }
    manifest.write(&folder, store.file_permissions())?;
    Ok(Staged { holder, folder })
}

/// `candidate` is the directory with the revision in place. A policy that it skips must load too, for the day when it
/// no longer does.
pub async fn check_loads(candidate: &Catalog, source: &str, revision: &Revision) -> Result<(), SyncError> {
    let Some((_, home)) = candidate.revisions().find(|(name, _)| *name == source) else {
        return Err(SyncError::NoPolicies(revision.commit.clone()));
    };
    let broken = |problem: &dyn std::fmt::Display| SyncError::Broken {
        commit: revision.commit.clone(),
        // The folder means nothing to the person, who has to mend the file in the repository.
        problem: problem.to_string().replace(&format!("{}/", home.dir.display()), ""),
    };
    if let Some(mistake) = home.config_problem() {
        return Err(broken(mistake));
    }
    for draft in home.all_drafts().policies {
        // No signature covers what lies outside the revision.
        if draft.config.module.as_deref().is_some_and(leads_out) {
            let problem = "the module of a source's policy must lie in that source's folder";
            return Err(broken(&draft.toml.mistake(&["module"], problem)));
        }
    }
    let policies = candidate.compile_each(|name| source_of(name) == Some(source)).await;
    if policies.is_empty() {
        return Err(SyncError::NoPolicies(revision.commit.clone()));
    }
    for Compiled { draft, policy } in &policies {
        let is_off_by_itself = draft.parses && policy.config.mode == Mode::Off && !home.is_asked_to_skip(&draft.name);
        if let Some(problem) = policy.problem().filter(|_| !is_off_by_itself) {
            return Err(broken(problem));
        }
    }
    if home.has_own_gate() {
        let classified = classify(home, "{}", CompileWait::unhurried().without_fallback).await;
        classified.map_err(|failure| broken(&format!("its failure gate {failure}")))?;
    }
    Ok(())
}

async fn list_blobs(repository: &Repository, revision: &Revision) -> Result<Vec<Blob>, SyncError> {
    let Revision { commit, path, .. } = revision;
    let tree = format!("{commit}:{path}");
    match repository.run(&["ls-tree", "-r", "-l", "-z", &tree]).await {
        Ok(listing) => parse_listing(&listing),
        Err(SyncError::Git(_)) => Err(SyncError::NoFolder {
            commit: commit.clone(),
            path: path.clone(),
        }),
        Err(other) => Err(other),
    }
}

/// Each entry is `MODE TYPE ID SIZE`, a tab, and the path. Links, submodules, a `.env` and a file with the
/// manifest's name are left out.
pub fn parse_listing(listing: &[u8]) -> Result<Vec<Blob>, SyncError> {
    let mut blobs = Vec::new();
    for entry in String::from_utf8_lossy(listing).split_terminator('\0') {
        let (facts, path) = entry.split_once('\t').unwrap_or_default();
        let facts: Vec<&str> = facts.split_whitespace().collect();
        let [mode, "blob", id, size] = facts[..] else { continue };
        if leads_out(path) || path.contains(char::REPLACEMENT_CHARACTER) {
            return Err(SyncError::BadPath(path.into()));
        }
        let is_policy_file = !path.contains('/') && (path.ends_with(".toml") || path.ends_with(".wasm"));
        if mode == SYMLINK_MODE && is_policy_file {
            return Err(SyncError::Link(path.into()));
        }
        let is_reserved = path.eq_ignore_ascii_case(".env") || path.eq_ignore_ascii_case(MANIFEST_FILE);
        if mode != SYMLINK_MODE && !is_reserved {
            blobs.push(Blob {
                id: id.into(),
                size: size.parse().unwrap_or_default(),
                path: path.into(),
            });
        }
    }
    // The sizes are the repository's own claims, and a sum that wrapped around would pass.
    let total_size = blobs.iter().map(|blob| blob.size).fold(0, u64::saturating_add);
    if blobs.len() > MAX_FILES || total_size > MAX_MEBIBYTES * MIB {
        return Err(SyncError::TooLarge {
            files: MAX_FILES,
            mebibytes: MAX_MEBIBYTES,
        });
    }
    Ok(blobs)
}

fn leads_out(path: &str) -> bool {
    let mut parts = Path::new(path).components();
    parts.any(|part| !matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Notes that calls may be running this revision now.
pub fn mark_used(store: &Store, revision: &Revision) {
    let folder = File::open(store.folder_of(revision));
    folder.and_then(|folder| folder.set_modified(SystemTime::now())).ok();
}

/// Removes what a killed `sync` has left, which may be what fills the disk. The caller holds the store's lock.
fn remove_leftovers(store: &Store) {
    for folder in disk::list(&store.revisions()).unwrap_or_default() {
        let is_leftover = folder
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if is_leftover {
            fs::remove_dir_all(folder).ok();
        }
    }
}

/// Removes old revisions. It is housekeeping, so errors are ignored.
pub fn remove_old(store: &Store) {
    remove_leftovers(store);
    let mut revisions = Vec::new();
    for folder in disk::list(&store.revisions()).unwrap_or_default() {
        if let Ok(meta) = folder.metadata() {
            revisions.push((folder, meta));
        }
    }
    revisions.sort_by_key(|(_, meta)| std::cmp::Reverse(meta.modified().ok()));
    for (folder, meta) in revisions.into_iter().skip(REVISIONS_KEPT) {
        // Renamed first, so that no call finds half of it.
        let doomed = store.revisions().join(".removed");
        if disk::is_older(&meta, KEPT_AFTER_USE) && fs::rename(folder, &doomed).is_ok() {
            fs::remove_dir_all(doomed).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_files_inside_the_folder_are_written() {
        for (entry, expected) in [
            ("100644 blob 1a      12\ta b.toml", Ok(1)),
            ("100755 blob 1a 12\tscripts/check", Ok(1)),
            ("120000 blob 1a 12\tREADME.md", Ok(0)),
            ("160000 commit 1a -\tvendor", Ok(0)),
            ("100644 blob 1a 12\t.env", Ok(0)),
            ("120000 blob 1a 12\twasmhook.toml", Err("symbolic link")),
            ("100644 blob 1a 12\t../outside", Err("leads out")),
            ("100644 blob 1a 12\t/outside", Err("leads out")),
            ("100644 blob 1a 600000000\tbig.wasm", Err("more than")),
            (
                "100644 blob 1a 18446744073709551615\ta\x00100644 blob 1b 2\tb",
                Err("more than"),
            ),
        ] {
            match (parse_listing(format!("{entry}\0").as_bytes()), expected) {
                (Ok(blobs), Ok(count)) => assert_eq!(blobs.len(), count, "{entry}"),
                (Err(error), Err(part)) => assert!(error.to_string().contains(part), "{error}"),
                (found, _) => panic!("{entry}: {found:?}"),
            }
        }
    }
}
