//! `wasmhook add`.

use std::path::{Path, PathBuf};

use super::{CommandError, find_draft, starters};
use crate::author::{self, Bundle, Installable, Installed, Pin, Recipe};
use crate::catalog::{Catalog, Module};
use crate::config::{BUILTIN_PREFIX, canonical_name, check_name};
use crate::project::{self, Consent, Withheld};
use crate::state_folder::judged;
use crate::state_folder::trusted::Permit;
use crate::util::disk;
use crate::util::text::nearest;

/// What a person has asked to add, and under which name.
pub struct Addition {
    name: String,
    source: Source,
}

enum Source {
    Module(PathBuf),
    Toml(PathBuf),
    Builtin(String),
    Recipe(Recipe),
}

pub struct Added {
    pub installed: Installed,
    /// A recipe's own grants.
    pub trusted: Vec<Permit>,
    /// What the policy may not do until the person runs `wasmhook trust`.
    pub withheld: Vec<Withheld>,
}

impl Addition {
    /// A file wins over a built-in policy or a recipe of the same name, unless `written` starts with `builtin:`.
    pub fn parse(written: &str, name: Option<&str>) -> Result<Self, CommandError> {
        let file = Path::new(written);
        let bare_name = canonical_name(written.trim_start_matches(BUILTIN_PREFIX));
        let is_file = !written.starts_with(BUILTIN_PREFIX) && (file.is_file() || written.contains(['.', '/']));
        let (source, default_name) = if is_file {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy().into();
            if disk::has_extension(file, "toml") {
                (Source::Toml(file.into()), stem)
            } else {
                (Source::Module(file.into()), stem)
            }
        } else if let Some(recipe) = Recipe::named(&bare_name) {
            (Source::Recipe(recipe), bare_name)
        } else if Module::builtin(&bare_name).is_ok() || written.starts_with(BUILTIN_PREFIX) {
            (Source::Builtin(bare_name.clone()), bare_name)
        } else {
            return Err(nothing_to_add(written));
        };
        Ok(Self {
            name: check_name(name.unwrap_or(&default_name))?,
            source,
        })
    }
}

fn nothing_to_add(written: &str) -> CommandError {
    let mut known = Module::builtin_policies();
    known.extend(Recipe::all().iter().map(|recipe| recipe.name));
    CommandError::NothingToAdd {
        written: written.into(),
        hint: nearest(written, &known)
            .map(|name| format!("Did you mean {name}? "))
            .unwrap_or_default(),
    }
}

pub async fn run(catalog: &Catalog, addition: &Addition, pin: Pin) -> Result<Added, CommandError> {
    let name = &addition.name;
    let installed = match &addition.source {
        Source::Module(file) => author::install(catalog, name, Installable::File(file), pin).await?,
        Source::Builtin(builtin) => match starters::guard_toml(builtin).filter(|_| catalog.draft(name).is_none()) {
            // With the grants that `init` gives it, or it would be installed off.
            Some(toml) => author::install_bundle(catalog, name, &Bundle::of_text(builtin, toml), pin).await?,
            None => author::install(catalog, name, Installable::Builtin(builtin), pin).await?,
        },
        Source::Toml(file) => author::install_bundle(catalog, name, &Bundle::read(file)?, pin).await?,
        Source::Recipe(recipe) => {
            author::install_bundle(catalog, name, &Bundle::of_recipe(recipe, catalog), pin).await?
        }
    };
    let reopened = settle(catalog, name).await?;

    let mut trusted = Vec::new();
    if let Source::Recipe(recipe) = &addition.source
        && !project::is_users_own(&reopened.dir)
    {
        // From the binary's own text, and not from a file that may have been changed meanwhile.
        let grants = Bundle::of_recipe(recipe, catalog).grants()?;
        trusted.extend(project::permits(&grants));
        if !trusted.is_empty() {
            project::trust_recipe(&reopened, name, &grants)?;
            judged::forget_all();
        }
    }
    let withheld = Consent::to_named(&reopened).withheld(name, &find_draft(&reopened, name)?.config.grants);
    trusted.retain(|permit| withheld.iter().all(|one| one.permit != *permit));
    Ok(Added {
        installed,
        trusted,
        withheld,
    })
}

pub(super) async fn install(
    catalog: &Catalog,
    name: &str,
    source: Installable<'_>,
    pin: Pin,
) -> Result<Installed, CommandError> {
    let installed = author::install(catalog, name, source, pin).await?;
    settle(catalog, name).await?;
    Ok(installed)
}

/// Loads the policy as a call will find it, so that it is the last good version from now on.
async fn settle(catalog: &Catalog, name: &str) -> Result<Catalog, CommandError> {
    let reopened = Catalog::open(&catalog.opened_as);
    reopened.compile(&find_draft(&reopened, name)?).await;
    reopened.save_index();
    Ok(reopened)
}
