//! The files that hold wasmhook's own secrets, which no grant lets a policy read or give to a program.

use std::path::{Path, PathBuf};

use super::http::Endpoint;
use super::snapshot::store;
use super::{Context, Folder, Refused};
use crate::model::{HOST_FILE, PROJECT_DIR};
use crate::os::folders;
use crate::util::disk;

pub struct SecretFiles {
    pub real_paths: Vec<PathBuf>,
    snapshots: Option<PathBuf>,
}

impl SecretFiles {
    /// The project's are among them, since the user's policies can read a project's files too.
    pub fn locate(context: &Context) -> Self {
        let own_dir = &context.environment.dir;
        let mut dirs = vec![own_dir.clone()];
        dirs.extend(folders::config());
        dirs.extend(context.locate(Folder::Project).map(|project| project.join(PROJECT_DIR)));
        let mut files: Vec<PathBuf> = dirs.iter().map(|dir| dir.join(".env")).collect();
        if context.environment.endpoints.values().any(Endpoint::has_written_secret) {
            let folders = context.environment.source_folders.values().chain([own_dir]);
            files.extend(folders.map(|folder| folder.join(HOST_FILE)));
        }
        Self {
            real_paths: files.iter().flat_map(|file| disk::real_path(file)).collect(),
            snapshots: store::folder().and_then(|folder| disk::real_path(&folder)).ok(),
        }
    }

    pub fn refuse(&self, real: &Path, as_given: &str) -> Result<(), Refused> {
        // Some file systems ignore case.
        let lower_case = |path: &Path| PathBuf::from(path.as_os_str().to_ascii_lowercase());
        let real = lower_case(real);
        let is_of_some_project = real.ends_with(Path::new(PROJECT_DIR).join(".env"));
        if is_of_some_project || self.real_paths.iter().any(|file| lower_case(file) == real) {
            return Err(Refused::Denied(format!("{as_given} holds wasmhook's own secrets")));
        }
        if self
            .snapshots
            .as_ref()
            .is_some_and(|folder| real.starts_with(lower_case(folder)))
        {
            return Err(Refused::Denied(format!(
                "{as_given} is a snapshot, which no policy may read"
            )));
        }
        Ok(())
    }
}
