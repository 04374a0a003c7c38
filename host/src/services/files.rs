//! The `files` service.

use std::io;
use std::path::{Path, PathBuf};

use super::{Refused, Services, git};
use crate::config::Folder;
use crate::os::folders;
use crate::util::disk::{self, MIB, real_path};

const MAX_FILE: u64 = 4 * MIB;
const MAX_TOTAL: usize = 16 << 20;
const MAX_PATH: usize = 4096;

pub fn text(path: PathBuf) -> String {
    path.to_string_lossy().into()
}

impl Services {
    pub(super) fn locate(&self, folder: Folder) -> Option<PathBuf> {
        let path = match folder {
            Folder::Home => folders::home()?,
            Folder::Temp => folders::temp(),
            Folder::Project => self.project()?,
            Folder::Policy => self.world.dir.clone(),
            Folder::Cache => folders::cache().ok()?,
            Folder::State => folders::state().ok()?,
        };
        real_path(&path).ok()
    }

    /// The folder that holds `.wasmhook`. For the user's own policies, the one that the agent works in.
    fn project(&self) -> Option<PathBuf> {
        if self.world.dir.ends_with(crate::model::PROJECT_DIR) {
            return self.world.dir.parent().map(Path::to_owned);
        }
        let cwd = Path::new(self.event.cwd.as_deref().unwrap_or("/"));
        let named = crate::agents::settings::project_from_environment();
        named
            .or_else(|| Some(git::find(cwd).ok()??.root.into()))
            .or_else(|| self.event.cwd.as_ref().map(PathBuf::from))
    }

    pub(super) fn resolve(&self, path: &str) -> Result<PathBuf, Refused> {
        if path.len() > MAX_PATH {
            return Err(Refused::Error(format!("the path is longer than {MAX_PATH} bytes")));
        }
        let cwd = self
            .event
            .cwd
            .as_ref()
            .map(PathBuf::from)
            .or_else(|| self.project())
            .unwrap_or_default();
        real_path(&Path::new("/").join(cwd).join(path)).map_err(|error| failed(path, &error))
    }

    pub(super) fn exists(&self, path: &str) -> Result<bool, Refused> {
        let (root, below) = self.beneath_root(path)?;
        match root.join(below).try_exists() {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(false),
            exists => exists.map_err(|error| failed(path, &error)),
        }
    }

    pub(super) fn read(&mut self, path: &str) -> Result<Vec<u8>, Refused> {
        let (root, below) = self.beneath_root(path)?;
        let folders = [Some(self.world.dir.clone()), folders::config().ok()];
        if folders
            .into_iter()
            .flatten()
            .any(|dir| real_path(&dir.join(".env")).is_ok_and(|env| env == root.join(&below)))
        {
            return Err(Refused::Denied(format!("{path} holds wasmhook's own secrets")));
        }
        // cap-std holds the open below the root even if a symlink has appeared since the check.
        let read = || disk::RegularFile::check(crate::os::files::open_beneath(&root, &below)?)?.read(MAX_FILE);
        let bytes = read().map_err(|error| failed(path, &error))?;
        self.bytes_read += bytes.len();
        if self.bytes_read > MAX_TOTAL {
            Err(Refused::Error("one run may read 16 MiB of files".into()))
        } else {
            Ok(bytes)
        }
    }

    /// The folder of the granted root that a path really lies in, and the way from there.
    fn beneath_root(&self, path: &str) -> Result<(PathBuf, PathBuf), Refused> {
        let real = self.resolve(path)?;
        let found = self.grants.files.iter().flat_map(|grant| &grant.read).find_map(|root| {
            let folder = self.locate(root.folder)?;
            let below = real
                .strip_prefix(&folder)
                .ok()
                .filter(|below| below.starts_with(&root.below))?
                .to_owned();
            Some((folder, below))
        });
        found.ok_or_else(|| Refused::Denied(format!("{path} is not below a granted root")))
    }
}

fn failed(path: &str, error: &io::Error) -> Refused {
    Refused::Error(format!("{path}: {error}"))
}
