//! Takes a snapshot: lists what is to be kept, and writes it so that it is there whole or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use super::format::{self, Entry, Header, Kind};
use super::{SnapshotError, store};
use crate::os;
use crate::services::git::{GitError, index};
use crate::util::disk::{self, MIB, RegularFile, Stamp};
use crate::util::worktree::Worktree;
use crate::util::{clock, digest};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 256 * MIB;
const ID_LENGTH: usize = 10;

/// Whose snapshot it is, and why it is taken.
pub struct Occasion {
    pub project: PathBuf,
    /// The project's working trees. The folders between one of them and a saved file are kept too.
    pub trees: Vec<PathBuf>,
    pub cause: String,
}

#[derive(Default)]
struct Plan {
    /// In order of path, so that each folder comes before what it holds.
    on_disk: BTreeMap<PathBuf, (Entry, Stamp)>,
    staged: Vec<(Entry, Vec<u8>)>,
    files: usize,
    bytes: u64,
}

/// Each path is real but for its last name, and a folder is taken with all that it holds. `None` if nothing is there.
pub async fn save(paths: Vec<PathBuf>, occasion: Occasion) -> Result<Option<Header>, SnapshotError> {
    let (mut plan, paths, occasion) =
        off_thread(move || Ok((Plan::of(&paths, &occasion.trees)?, paths, occasion))).await?;
    plan.add_staged(&paths).await?;
    if plan.files == 0 {
        return Ok(None);
    }
    off_thread(move || plan.write(occasion)).await.map(Some)
}

/// The other policies, and the timers, go on meanwhile.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, SnapshotError> + Send + 'static,
) -> Result<T, SnapshotError> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}

impl Plan {
    fn of(paths: &[PathBuf], trees: &[PathBuf]) -> Result<Self, SnapshotError> {
        let mut plan = Self::default();
        let lies_in_a_tree = |path: &&Path| trees.iter().any(|tree| path.starts_with(tree) && path != tree);
        let mut pending = paths.to_vec();
        while let Some(path) = pending.pop() {
            if plan.add(&path)? {
                pending.extend(disk::list(&path).map_err(|error| disk::naming(&path, &error))?);
            }
        }
        let folders: BTreeSet<&Path> = paths.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        for folder in folders
            .into_iter()
            .filter(lies_in_a_tree)
            .filter(|folder| folder.is_dir())
        {
            plan.add(folder)?;
        }
        Ok(plan)
    }

    /// Says whether it is a folder that is new to the plan. Sockets and devices hold nothing to keep.
    fn add(&mut self, path: &Path) -> Result<bool, SnapshotError> {
        let Some(meta) = disk::entry_at(path)?.filter(|_| !self.on_disk.contains_key(path)) else {
            return Ok(false);
        };
        let mode = os::files::mode(&meta);
        let kind = if meta.is_dir() {
            Kind::Folder { mode }
        } else if meta.is_symlink() {
            let target = fs::read_link(path)?;
            Kind::Link { target }
        } else if meta.is_file() {
            Kind::File { mode, size: meta.len() }
        } else {
            return Ok(false);
        };
        self.count(usize::from(!meta.is_dir()), kind.size())?;
        let path = path.to_owned();
        self.on_disk
            .insert(path.clone(), (Entry { path, kind }, Stamp::of(&meta)));
        Ok(meta.is_dir())
    }

    fn count(&mut self, files: usize, bytes: u64) -> Result<(), SnapshotError> {
        self.files += files;
        self.bytes += bytes;
        if self.files > MAX_FILES {
            Err(SnapshotError::TooMany)
        } else if self.bytes > MAX_BYTES {
            Err(SnapshotError::TooLarge)
        } else {
            Ok(())
        }
    }

    async fn add_staged(&mut self, paths: &[PathBuf]) -> Result<(), SnapshotError> {
        let asked: BTreeSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let folders: BTreeSet<&Path> = paths.iter().filter_map(|path| path.parent()).collect();
        let tops: BTreeSet<PathBuf> = folders
            .into_iter()
            .filter_map(|folder| Some(Worktree::around(folder)?.top))
            .collect();
        for top in tops {
            // The index of a repository that is saved whole is one of its files.
            if self.on_disk.contains_key(&top.join(".git/index")) {
                continue;
            }
            let mut staged = index::staged(&top).await?;
            staged.retain(|entry| entry.path.ancestors().any(|path| asked.contains(path)));
            if staged.is_empty() {
                continue;
            }
            let contents = match index::contents(&top, &staged, MAX_BYTES).await {
                Err(GitError::TooLarge(_)) => return Err(SnapshotError::TooLarge),
                contents => contents?,
            };
            for (index::Staged { path, mode, blob }, content) in staged.into_iter().zip(contents) {
                let (top, size) = (top.clone(), content.len() as u64);
                self.count(usize::from(!self.on_disk.contains_key(&path)), size)?;
                let kind = Kind::Staged { top, mode, blob, size };
                self.staged.push((Entry { path, kind }, content));
            }
        }
        Ok(())
    }

    fn write(&self, occasion: Occasion) -> Result<Header, SnapshotError> {
        let on_disk = self.on_disk.values().map(|(entry, _)| entry);
        let entries: Vec<&Entry> = on_disk.chain(self.staged.iter().map(|(entry, _)| entry)).collect();
        let header = Header {
            v: format::VERSION,
            id: self.id(&entries, &occasion.cause),
            time: clock::now(),
            project: occasion.project,
            cause: occasion.cause,
            files: self.files,
            bytes: self.bytes,
        };
        let folder = store::folder()?;
        os::files::create_private_dir(&folder).map_err(|error| disk::naming(&folder, &error))?;
        let draft = tempfile::NamedTempFile::with_prefix_in(store::DRAFT_PREFIX, &folder)?;
        let mut file = format::Writer::begin(BufWriter::new(draft.as_file()), &header, &entries)?;
        for (Entry { path, kind }, _) in self.on_disk.values() {
            if let Kind::File { size, .. } = kind {
                copy(path, *size, &mut file).map_err(|error| disk::naming(path, &error))?;
            }
        }
        for (_, content) in &self.staged {
            file.write_all(content)?;
        }
        file.finish()?;
        draft.as_file().set_modified(store::time_for_newest()?)?;
        draft.as_file().sync_all()?;
        draft.persist(store::path_of(&header.id)?).map_err(io::Error::from)?;
        File::open(&folder)?.sync_all()?;
        store::expire();
        Ok(header)
    }

    /// The same for the same files as they are, so that two directories which judge one call leave one snapshot.
    fn id(&self, entries: &[&Entry], cause: &str) -> String {
        let stamps: Vec<Stamp> = self.on_disk.values().map(|(_, stamp)| *stamp).collect();
        let state = serde_json::json!([entries, stamps, cause]).to_string();
        digest::sha256(state)[..ID_LENGTH].into()
    }
}

/// Of a file that has grown since it was listed, as a log does, the start is kept.
fn copy(path: &Path, size: u64, into: &mut impl Write) -> io::Result<()> {
    if io::copy(&mut RegularFile::open(path)?.file.take(size), into)? < size {
        return Err(io::Error::other("it has shrunk while it was being saved"));
    }
    Ok(())
}
