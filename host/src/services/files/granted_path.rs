//! A path that really lies below a granted root.

use std::io;
use std::path::{Path, PathBuf};

use super::grant::{Base, Root};
use crate::services::{Context, Refused};
use crate::util::disk;

pub struct GrantedPath<'a> {
    pub as_given: &'a str,
    /// The root's named folder, and the way from there.
    pub folder: PathBuf,
    pub below: PathBuf,
}

impl<'a> GrantedPath<'a> {
    pub fn to_read(path: &'a str, context: &Context) -> Result<Self, Refused> {
        let roots = context.grants.files.iter().flat_map(|grant| &grant.read);
        Self::find(path, &context.resolve(path)?, roots, context)
            .ok_or_else(|| Refused::Denied(format!("{path} is not below a granted root")))
    }

    /// `real` is where `path` leads.
    pub fn find<'r>(
        path: &'a str,
        real: &Path,
        roots: impl Iterator<Item = &'r Root>,
        context: &Context,
    ) -> Option<Self> {
        for root in roots {
            let folder = match root.base {
                Base::Folder(folder) => context.locate(folder),
                Base::Transcript => folder_if_transcript(real, context),
            };
            if let Some(folder) = folder
                && let Ok(below) = real.strip_prefix(&folder)
                && below.starts_with(&root.below)
            {
                return Some(Self {
                    as_given: path,
                    below: below.into(),
                    folder,
                });
            }
        }
        None
    }

    pub fn real(&self) -> PathBuf {
        self.folder.components().chain(self.below.components()).collect()
    }

    pub fn error(&self, error: &io::Error) -> Refused {
        Refused::Error(format!("{}: {error}", self.as_given))
    }
}

fn folder_if_transcript(real: &Path, context: &Context) -> Option<PathBuf> {
    let leads_there = |named: &String| disk::real_path(Path::new(named)).is_ok_and(|transcript| transcript == real);
    if !context.event.transcripts.iter().any(leads_there) {
        return None;
    }
    real.parent().map(Path::to_owned)
}
