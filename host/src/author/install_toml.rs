//! Puts a policy's TOML file in a policy directory, with its test cases, once it is known to load there.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, value};

use super::{AuthorError, Installed, Pin, Recipe};
use crate::catalog::{Catalog, Module};
use crate::config::{BUILTIN_PREFIX, Draft, HostConfig, PolicyConfig};
use crate::model::Mode;
use crate::services::Grants;
use crate::util::disk;
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;

/// A policy as it is handed round.
pub struct Bundle {
    toml: TomlFile,
    cases: Option<String>,
    /// The module that lies beside the file, if it has one.
    module: Option<PathBuf>,
}

impl Bundle {
    pub fn of_recipe(recipe: &Recipe, catalog: &Catalog) -> Self {
        let project = catalog.dir.parent().unwrap_or(&catalog.dir);
        Self {
            toml: TomlFile::with_text(format!("{}.toml", recipe.name), recipe.toml_for(project)),
            cases: recipe.cases.map(String::from),
            module: None,
        }
    }

    pub fn of_text(name: &str, toml: &str) -> Self {
        Self {
            toml: TomlFile::with_text(format!("{name}.toml"), toml),
            cases: None,
            module: None,
        }
    }

    pub fn grants(&self) -> Result<Grants, Mistake> {
        Ok(PolicyConfig::parse(&self.toml)?.grants)
    }

    /// Its module and its cases are looked for where a policy directory would have them.
    pub fn read(path: &Path) -> Result<Self, AuthorError> {
        let toml = TomlFile::read(path)?.ok_or_else(|| Mistake::in_file(path, "there is no such file"))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let cases = TomlFile::read(&folder.join("tests").join(path.file_name().unwrap_or_default()))?;
        let module = match PolicyConfig::parse(&toml)?.module {
            Some(named) if named.starts_with(BUILTIN_PREFIX) => None,
            Some(named) => Some(folder.join(named)),
            None => Some(path.with_extension("wasm")).filter(|beside| beside.is_file()),
        };
        Ok(Self {
            toml,
            cases: cases.map(|cases| cases.text),
            module,
        })
    }
}

/// It replaces nothing that differs from it, since a person may have edited that.
pub async fn install_bundle(
    catalog: &Catalog,
    name: &str,
    bundle: &Bundle,
    pin: Pin,
) -> Result<Installed, AuthorError> {
    if let Some(mistake) = &catalog.config_mistake {
        return Err(mistake.clone().into());
    }
    let present = catalog.draft(name).unwrap_or_else(|| catalog.blank_draft(name));
    let (mut draft, undefined) = trial_draft(&present, bundle, &catalog.host_config)?;
    if let Some(file) = &bundle.module {
        draft.config.module = Some(std::path::absolute(file)?.to_string_lossy().into());
    }
    let tried = catalog.compile(&draft).await;
    let module = tried.module?;

    let mut toml: DocumentMut = bundle
        .toml
        .text
        .parse()
        .map_err(|error| Mistake::in_file(&bundle.toml.path, error))?;
    let mut mode = draft.config.mode;
    if undefined.is_some() {
        mode = Mode::Off;
        toml["mode"] = value(mode.into_str());
    }
    if pin == Pin::Set {
        toml["sha256"] = value(&module.sha256);
    }
    if bundle.module.is_some() {
        toml.remove("module");
    }
    write(catalog, &present, bundle, &toml.to_string(), &module)?;
    Ok(Installed {
        name: name.into(),
        dir: catalog.dir.clone(),
        sha256: module.sha256,
        description: tried.description.unwrap_or_default(),
        mode,
        missing_grants: None,
        undefined,
    })
}

/// Also gives the table that `wasmhook.toml` lacks for it, which is no mistake of the file's own.
fn trial_draft(present: &Draft, bundle: &Bundle, host: &HostConfig) -> Result<(Draft, Option<String>), Mistake> {
    let mut draft = Draft::from_toml(&present.name, present.files.clone(), bundle.toml.clone(), host);
    let database = draft
        .config
        .undefined_database(host)
        .map(|name| format!("[databases.{name}]"));
    let endpoint = draft
        .config
        .undefined_endpoint(host)
        .map(|name| format!("[endpoints.{name}]"));
    let undefined = database.or(endpoint);
    match draft.mistake.take() {
        Some(mistake) if undefined.is_none() => Err(mistake),
        _ => Ok((draft, undefined)),
    }
}

fn write(catalog: &Catalog, present: &Draft, bundle: &Bundle, toml: &str, module: &Module) -> Result<(), AuthorError> {
    let name = &present.name;
    if present.files.toml.is_some() && present.toml.text != toml {
        return Err(AuthorError::Exists(present.toml.path.clone()));
    }
    match &present.files.wasm {
        Some(wasm) if Module::read(wasm)?.sha256 != module.sha256 => return Err(AuthorError::Exists(wasm.clone())),
        Some(wasm) if bundle.module.is_none() && toml.contains(BUILTIN_PREFIX) => {
            return Err(AuthorError::Overruled(wasm.clone()));
        }
        None if bundle.module.is_some() => {
            disk::publish(
                &catalog.dir.join(format!("{name}.wasm")),
                &module.bytes(&catalog.loader.cache)?,
            )?;
        }
        _ => {}
    }
    disk::publish(&present.toml.path, toml.as_bytes())?;
    let cases_path = catalog.dir.join("tests").join(format!("{name}.toml"));
    if let Some(cases) = &bundle.cases
        && !cases_path.exists()
    {
        disk::publish(&cases_path, cases.as_bytes())?;
    }
    Ok(())
}
