//! Puts a module in a policy directory, once it is known to load there.

use std::path::Path;

use toml_edit::{DocumentMut, value};

use super::AuthorError;
use crate::catalog::{Catalog, CompileWait, Module};
use crate::config::{Draft, PolicyFiles};
use crate::model::Mode;
use crate::sandbox::Description;
use crate::util::disk;
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Builtin(&'a str),
    File(&'a Path),
}

pub struct Installed {
    pub sha256: String,
    pub description: Description,
    pub mode: Mode,
    /// The TOML that grants what it needs.
    pub lacking: Option<String>,
}

pub async fn install(catalog: &Catalog, name: &str, source: Source<'_>, pin: bool) -> Result<Installed, AuthorError> {
    let present = catalog.draft(name);
    let runs = match &present {
        Some(draft) => {
            draft.config.mode != Mode::Off && catalog.load(draft, CompileWait::unhurried()).await.module.is_ok()
        }
        None => false,
    };
    let draft = present.unwrap_or_else(|| Draft::read(&catalog.dir, name, &PolicyFiles::default(), &catalog.host));
    if let Some(mistake) = catalog.host_mistake.clone().or(draft.mistake.clone()) {
        return Err(mistake.into());
    }
    let mut toml: DocumentMut = draft
        .toml
        .text
        .parse()
        .map_err(|error| Mistake::in_file(&draft.toml.path, error))?;
    let (module, named) = match (source, &draft.files.wasm) {
        (Source::Builtin(_), Some(wasm)) => return Err(AuthorError::Overruled(wasm.clone())),
        (Source::Builtin(builtin), None) => {
            toml["module"] = value(format!("builtin:{builtin}"));
            (Module::builtin(builtin)?, format!("builtin:{builtin}"))
        }
        (Source::File(file), _) => {
            if draft
                .config
                .module
                .as_ref()
                .is_some_and(|module| !module.starts_with("builtin:"))
            {
                toml["module"] = value(format!("{name}.wasm"));
            }
            (Module::read(file)?, std::path::absolute(file)?.to_string_lossy().into())
        }
    };
    if pin {
        toml["sha256"] = value(&module.sha256);
    } else if draft
        .config
        .sha256
        .as_ref()
        .is_some_and(|pinned| *pinned != module.sha256)
    {
        return Err(AuthorError::Pinned(name.into()));
    }
    let mut trial = toml.clone();
    // With the pin, the bytes that are tried are the bytes that are installed.
    (trial["module"], trial["sha256"]) = (value(named), value(&module.sha256));
    let trial = TomlFile {
        text: trial.to_string(),
        stamp: None,
        ..draft.toml.clone()
    };
    let policy = catalog
        .compile(&Draft::from_toml(name, draft.files.clone(), trial, &catalog.host))
        .await;
    let lacking = policy.description.as_ref().and_then(|needs| {
        policy
            .config
            .missing_grants(&needs.needs, &catalog.host)
            .map(|missing| missing.toml)
    });
    match (&lacking, policy.module) {
        (Some(lines), _) if runs => return Err(AuthorError::NeedsMore(name.into(), lines.clone())),
        (Some(_), _) => toml["mode"] = value("off"),
        (None, loaded) => drop(loaded?),
    }
    let write_toml = || match toml.to_string() {
        text if text == draft.toml.text => Ok(()),
        text => disk::publish(&draft.toml.path, text.as_bytes()),
    };
    // A call between the two writes must find the policy off, or whole.
    if lacking.is_some() {
        write_toml()?;
    }
    if matches!(source, Source::File(_)) {
        let target = draft
            .files
            .wasm
            .clone()
            .unwrap_or_else(|| catalog.dir.join(format!("{name}.wasm")));
        disk::publish(&target, &module.bytes(&catalog.loader.cache)?)?;
    }
    write_toml()?;
    let mode = if lacking.is_some() {
        Mode::Off
    } else {
        draft.config.mode
    };
    Ok(Installed {
        sha256: module.sha256,
        description: policy.description.unwrap_or_default(),
        mode,
        lacking,
    })
}
