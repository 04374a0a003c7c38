//! The templates and SDKs that the binary carries.

use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, DirEntry, include_dir};

use super::AuthorError;
use crate::util::disk;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/templates");
static SDKS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/sdk");
static CASES_TEMPLATE: &[u8] = include_bytes!("../../assets/templates/cases.toml");
/// The name that the templates are written under.
const PLACEHOLDER: &str = "my-policy";

/// Each has a folder of its name among the templates and, but for rules, among the SDKs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    Rust,
    Python,
    Typescript,
    Rules,
}

struct Asset {
    path: PathBuf,
    contents: &'static [u8],
}

/// Writes a working policy and its cases. Gives the files that its author will edit.
pub fn create(dir: &Path, name: &str, language: Language) -> Result<Vec<PathBuf>, AuthorError> {
    let source_folder = dir.join("src").join(name);
    let mut planned = Vec::new();
    for Asset { path, contents } in assets(&TEMPLATES, language) {
        let path = if language == Language::Rules {
            dir.join(format!("{name}.toml"))
        } else {
            source_folder.join(path)
        };
        planned.push(Asset { path, contents });
    }
    planned.push(Asset {
        path: dir.join("tests").join(format!("{name}.toml")),
        contents: CASES_TEMPLATE,
    });

    let paths: Vec<PathBuf> = planned.iter().map(|file| file.path.clone()).collect();
    if let Some(taken) = paths.iter().chain([&source_folder]).find(|path| path.exists()) {
        return Err(AuthorError::Exists(taken.clone()));
    }
    for file in &planned {
        let text = String::from_utf8_lossy(file.contents).replace(PLACEHOLDER, name);
        disk::publish(&file.path, text.as_bytes())?;
    }
    if language != Language::Rules {
        disk::publish(&source_folder.join(".gitignore"), b"/sdk\n/target\n__pycache__\n")?;
        write_sdk(&source_folder, language)?;
    }
    Ok(paths)
}

/// Puts this binary's SDK beside a policy's source. Unchanged files keep their times, so that nothing rebuilds.
pub fn write_sdk(source_folder: &Path, language: Language) -> io::Result<()> {
    for file in assets(&SDKS, language) {
        let path = source_folder.join("sdk").join(file.path);
        if !fs::read(&path).is_ok_and(|present| present == file.contents) {
            disk::publish(&path, file.contents)?;
        }
    }
    Ok(())
}

/// The files below a language's folder, each with its path from there.
fn assets(tree: &'static Dir<'_>, language: Language) -> Vec<Asset> {
    let folder: &str = language.as_ref();
    let mut assets = Vec::new();
    let mut pending = Vec::from_iter(tree.get_dir(folder));
    while let Some(dir) = pending.pop() {
        for entry in dir.entries() {
            match entry {
                DirEntry::Dir(inner) => pending.push(inner),
                DirEntry::File(file) => {
                    let path = file.path().strip_prefix(folder).unwrap_or(file.path());
                    assets.push(Asset {
                        path: real_name(path),
                        contents: file.contents(),
                    });
                }
            }
        }
    }
    assets
}

/// `cargo package` leaves out any folder that holds a Cargo.toml, so that is stored as Cargo.toml.in.
fn real_name(stored: &Path) -> PathBuf {
    if disk::has_extension(stored, "in") {
        stored.with_extension("")
    } else {
        stored.into()
    }
}
