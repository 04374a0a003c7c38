//! The recipes that the binary carries: ready-made rules policies, each with its test cases.

use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::config::{HOST, canonical_name};
use crate::util::toml_file::TomlFile;

static RECIPES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/recipes");
/// As a recipe gives it to rustfmt, which does not read `Cargo.toml`.
const RUST_EDITION: &str = "--edition 2021";

pub struct Recipe {
    pub name: &'static str,
    toml: &'static str,
    pub cases: Option<&'static str>,
}

impl Recipe {
    /// In order of name.
    pub fn all() -> Vec<Self> {
        let mut recipes: Vec<Self> = RECIPES.files().filter_map(Self::from_file).collect();
        recipes.retain(|recipe| recipe.name != HOST);
        recipes.sort_by_key(|recipe| recipe.name);
        recipes
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = canonical_name(name);
        Self::all().into_iter().find(|recipe| recipe.name == name)
    }

    /// The comment on its first line.
    pub fn summary(&self) -> &'static str {
        self.toml.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    pub fn toml_for(&self, project: &Path) -> String {
        match rust_edition(project) {
            Some(edition) => self.toml.replace(RUST_EDITION, &format!("--edition {edition}")),
            None => self.toml.into(),
        }
    }

    fn from_file(file: &'static include_dir::File<'static>) -> Option<Self> {
        let cases = RECIPES.get_file(Path::new("tests").join(file.path()));
        Some(Self {
            name: file.path().file_stem()?.to_str()?,
            toml: file.contents_utf8()?,
            cases: cases.and_then(|cases| cases.contents_utf8()),
        })
    }
}

/// A number, since it goes into a command that is then trusted.
fn rust_edition(project: &Path) -> Option<u16> {
    let manifest = toml::Value::from(TomlFile::read(&project.join("Cargo.toml")).ok()??.table()?);
    let in_package = |table: &toml::Value| table.get("package")?.get("edition")?.as_str()?.parse().ok();
    in_package(&manifest).or_else(|| in_package(manifest.get("workspace")?))
}
