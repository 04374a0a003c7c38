//! Puts a module in a policy directory, once it is known to load there.

use std::io;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, value};

use super::AuthorError;
use crate::catalog::{Catalog, CompileWait, Module, Policy};
use crate::config::{BUILTIN_PREFIX, Draft};
use crate::model::Mode;
use crate::sandbox::Description;
use crate::services::MissingGrants;
use crate::util::disk;
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;

#[derive(Clone, Copy)]
pub enum Installable<'a> {
    Builtin(&'a str),
    File(&'a Path),
}

/// What to do about the TOML's `sha256`.
#[derive(Clone, Copy, PartialEq)]
pub enum Pin {
    /// Set it to the new module's digest.
    Set,
    /// Refuse a module that breaks it.
    Keep,
}

pub struct Installed {
    pub name: String,
    pub dir: PathBuf,
    pub sha256: String,
    pub description: Description,
    pub mode: Mode,
    /// If any are missing, the policy has been installed switched off.
    pub missing_grants: Option<MissingGrants>,
    /// The table that `wasmhook.toml` lacks for it. It has then been installed switched off too.
    pub undefined: Option<String>,
}

pub async fn install(
    catalog: &Catalog,
    name: &str,
    source: Installable<'_>,
    pin: Pin,
) -> Result<Installed, AuthorError> {
    let present = catalog.draft(name);
    let replaces_a_running_policy = match &present {
        Some(draft) => is_running(catalog, draft).await,
        None => false,
    };
    let draft = present.unwrap_or_else(|| catalog.blank_draft(name));
    if let Some(mistake) = catalog.config_mistake.as_ref().or(draft.mistake.as_ref()) {
        return Err(mistake.clone().into());
    }

    let module = read_module(&draft, source)?;
    let mut toml = new_toml(&draft, source, &module, pin)?;
    let tried = try_out(catalog, &draft, &toml, source, &module).await?;
    let description = tried.description.unwrap_or_default();
    let missing_grants = tried.config.missing_grants(&description.needs, &catalog.host_config);

    let mut mode = draft.config.mode;
    match &missing_grants {
        Some(missing) if replaces_a_running_policy => {
            return Err(AuthorError::NeedsMoreGrants {
                name: name.into(),
                toml: missing.toml.clone(),
            });
        }
        // A call between the two writes must find the policy off, or whole.
        Some(_) => {
            mode = Mode::Off;
            toml["mode"] = value(mode.into_str());
            write_toml(&draft, &toml)?;
            write_module(catalog, &draft, source, &module)?;
        }
        None => {
            tried.module?;
            write_module(catalog, &draft, source, &module)?;
            write_toml(&draft, &toml)?;
        }
    }
    Ok(Installed {
        name: name.into(),
        dir: catalog.dir.clone(),
        sha256: module.sha256,
        description,
        mode,
        missing_grants,
        undefined: None,
    })
}

async fn is_running(catalog: &Catalog, draft: &Draft) -> bool {
    draft.config.mode != Mode::Off && catalog.load(draft, CompileWait::unhurried()).await.module.is_ok()
}

fn read_module(draft: &Draft, source: Installable<'_>) -> Result<Module, AuthorError> {
    match (source, &draft.files.wasm) {
        (Installable::File(file), _) => Ok(Module::read(file)?),
        (Installable::Builtin(name), None) => Ok(Module::builtin(name)?),
        (Installable::Builtin(_), Some(wasm)) => Err(AuthorError::Overruled(wasm.clone())),
    }
}

/// The policy's TOML with `module` and `sha256` brought up to date, and all else as it was written.
fn new_toml(draft: &Draft, source: Installable<'_>, module: &Module, pin: Pin) -> Result<DocumentMut, AuthorError> {
    let mut toml: DocumentMut = draft
        .toml
        .text
        .parse()
        .map_err(|error| Mistake::in_file(&draft.toml.path, error))?;
    let names_a_file = draft
        .config
        .module
        .as_ref()
        .is_some_and(|named| !named.starts_with(BUILTIN_PREFIX));
    match source {
        Installable::Builtin(name) => toml["module"] = value(format!("{BUILTIN_PREFIX}{name}")),
        Installable::File(_) if names_a_file => toml["module"] = value(format!("{}.wasm", draft.name)),
        Installable::File(_) => {}
    }
    if pin == Pin::Set {
        toml["sha256"] = value(&module.sha256);
    } else if draft
        .config
        .sha256
        .as_ref()
        .is_some_and(|pinned| *pinned != module.sha256)
    {
        return Err(AuthorError::Pinned(draft.name.clone()));
    }
    Ok(toml)
}

/// Loads the module from where it is now, under the TOML that it will have.
async fn try_out(
    catalog: &Catalog,
    draft: &Draft,
    toml: &DocumentMut,
    source: Installable<'_>,
    module: &Module,
) -> io::Result<Policy> {
    let mut toml = toml.clone();
    if let Installable::File(file) = source {
        toml["module"] = value(&*std::path::absolute(file)?.to_string_lossy());
    }
    // With the pin, the bytes that are tried are the bytes that are installed.
    toml["sha256"] = value(&module.sha256);
    let toml = TomlFile::with_text(&draft.toml.path, toml.to_string());
    Ok(catalog
        .compile(&Draft::from_toml(
            &draft.name,
            draft.files.clone(),
            toml,
            &catalog.host_config,
        ))
        .await)
}

fn write_toml(draft: &Draft, toml: &DocumentMut) -> io::Result<()> {
    let text = toml.to_string();
    if text == draft.toml.text {
        Ok(())
    } else {
        disk::publish(&draft.toml.path, text.as_bytes())
    }
}

fn write_module(catalog: &Catalog, draft: &Draft, source: Installable<'_>, module: &Module) -> Result<(), AuthorError> {
    if let Installable::File(_) = source {
        let target = draft
            .files
            .wasm
            .clone()
            .unwrap_or_else(|| catalog.dir.join(format!("{}.wasm", draft.name)));
        disk::publish(&target, &module.bytes(&catalog.loader.cache)?)?;
    }
    Ok(())
}
