//! `wasmhook new`.

use std::path::PathBuf;

use super::CommandError;
use crate::author::{self, AuthorError, Language};
use crate::catalog::Catalog;

/// Gives the files that the author will edit. `name` must have passed `config::check_name`.
pub fn run(catalog: &Catalog, name: &str, language: Language) -> Result<Vec<PathBuf>, CommandError> {
    if let Some(draft) = catalog.draft(name)
        && let Some(taken) = draft.files.wasm.or(draft.files.toml)
    {
        return Err(AuthorError::Exists(taken).into());
    }
    Ok(author::create(&catalog.dir, name, language)?)
}
