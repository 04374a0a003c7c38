//! The source code that a directory keeps under `src/`, which `wasmhook build` turns into modules.

use std::io;
use std::path::PathBuf;

use super::Catalog;
use crate::config::{BUILTIN_PREFIX, Draft, canonical_name};
use crate::util::disk;
use crate::util::text::shell_word;

pub struct SourceCode {
    pub policy: String,
    pub folder: PathBuf,
}

/// A policy that has source and no module, as in a fresh clone that keeps modules out of git.
#[derive(Debug, thiserror::Error)]
#[error("{policy} has not been built on this machine. Run `{command}`")]
pub struct NotBuilt {
    pub policy: String,
    /// What builds it, from any folder.
    pub command: String,
}

impl Catalog {
    /// In order of name.
    pub fn source_code(&self) -> io::Result<Vec<SourceCode>> {
        let mut sources = Vec::new();
        for folder in disk::list(&self.dir.join("src"))? {
            if folder.is_dir() {
                let policy = canonical_name(&folder.file_name().unwrap_or_default().to_string_lossy());
                sources.push(SourceCode { policy, folder });
            }
        }
        Ok(sources)
    }

    /// `None` unless building is what the policy lacks.
    pub fn not_built(&self, policy: &str) -> Option<NotBuilt> {
        let has_source = self.source_code().ok()?.iter().any(|source| source.policy == policy);
        if !has_source || self.draft(policy).is_some_and(|draft| self.has_module(&draft)) {
            return None;
        }
        Some(NotBuilt {
            policy: policy.into(),
            command: format!(
                "wasmhook build {} --dir {}",
                shell_word(policy.as_ref()),
                shell_word(&self.dir)
            ),
        })
    }

    fn has_module(&self, draft: &Draft) -> bool {
        match &draft.config.module {
            Some(named) => named.starts_with(BUILTIN_PREFIX) || self.dir.join(named).exists(),
            None => draft.files.wasm.is_some(),
        }
    }
}
