//! `wasmhook build`.

use std::path::PathBuf;

use super::{CommandError, Sink, add};
use crate::author::{self, Installable, Installed, Pin};
use crate::catalog::{Catalog, SourceCode};
use crate::config::{canonical_name, check_name};

pub struct Options {
    /// `None` means every policy that has source.
    pub name: Option<String>,
    /// Build, and swap nothing in.
    pub dry_run: bool,
}

pub enum Step {
    /// The policies exist, and none has source.
    NothingToBuild,
    Building(String),
    /// The end of a dry run.
    Built(PathBuf),
    Compiling(String),
    Installed(Box<Installed>),
}

pub async fn run(catalog: &Catalog, options: &Options, report: Sink<'_, Step>) -> Result<(), CommandError> {
    let is_wanted = |name: &str| {
        options
            .name
            .as_deref()
            .is_none_or(|wanted| canonical_name(wanted) == name)
    };
    let mut sources = catalog.source_code()?;
    sources.retain(|source| is_wanted(&source.policy));
    if sources.is_empty() {
        if !catalog.all_drafts().policies.iter().any(|draft| is_wanted(&draft.name)) {
            let missing = catalog
                .dir
                .join("src")
                .join(options.name.as_deref().unwrap_or_default());
            return Err(CommandError::NoSources(missing));
        }
        report(Step::NothingToBuild)?;
    }
    for SourceCode { policy, folder } in sources {
        let name = check_name(&policy)?;
        report(Step::Building(name.clone()))?;
        let module = author::build(&folder)?;
        if options.dry_run {
            report(Step::Built(module))?;
        } else {
            report(Step::Compiling(name.clone()))?;
            let installed = add::install(catalog, &name, Installable::File(&module), Pin::Keep).await?;
            report(Step::Installed(Box::new(installed)))?;
        }
    }
    Ok(())
}
