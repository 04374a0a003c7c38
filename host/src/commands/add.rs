//! `wasmhook add`.

use std::path::{Path, PathBuf};

use super::{CommandError, find_draft};
use crate::author::{self, Installable, Installed, Pin};
use crate::catalog::{BUILTINS, Catalog};
use crate::config::{BUILTIN_PREFIX, BadName, canonical_name, check_name};

/// What a person has asked to add, and under which name.
pub struct Addition {
    name: String,
    file: PathBuf,
    builtin: Option<String>,
}

impl Addition {
    /// A file wins over a built-in policy of the same name, unless `source` starts with `builtin:`.
    pub fn parse(source: &str, name: Option<&str>) -> Result<Self, BadName> {
        let file = Path::new(source);
        let builtin = canonical_name(source.trim_start_matches(BUILTIN_PREFIX));
        let is_builtin = source.starts_with(BUILTIN_PREFIX)
            || (!file.is_file() && BUILTINS.iter().any(|known| known.name == builtin));
        let default_name = if is_builtin {
            builtin.clone()
        } else {
            file.file_stem().unwrap_or_default().to_string_lossy().into()
        };
        Ok(Self {
            name: check_name(name.unwrap_or(&default_name))?,
            file: file.into(),
            builtin: is_builtin.then_some(builtin),
        })
    }
}

pub async fn run(catalog: &Catalog, addition: &Addition, pin: Pin) -> Result<Installed, CommandError> {
    let source = match &addition.builtin {
        Some(name) => Installable::Builtin(name),
        None => Installable::File(&addition.file),
    };
    install(catalog, &addition.name, source, pin).await
}

pub(super) async fn install(
    catalog: &Catalog,
    name: &str,
    source: Installable<'_>,
    pin: Pin,
) -> Result<Installed, CommandError> {
    let installed = author::install(catalog, name, source, pin).await?;
    // Loaded as a call will find it, so that it is the last good version from now on.
    let reopened = Catalog::open(&catalog.dir);
    reopened.compile(&find_draft(&reopened, name)?).await;
    reopened.save_index();
    Ok(installed)
}
