//! The templates and SDKs that the binary carries.

use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, DirEntry, include_dir};

use super::AuthorError;
use crate::util::disk;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/templates");
static SDKS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/sdk");
/// The name that the templates are written under.
const PLACEHOLDER: &str = "my-policy";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Typescript,
    Rules,
}

impl Language {
    fn word(self) -> &'static str {
        ["rust", "python", "typescript", "rules"][self as usize]
    }
}

/// The files below one folder of a tree, each with its path from there.
fn files(tree: &'static Dir<'_>, folder: &str) -> Vec<(PathBuf, &'static [u8])> {
    let mut found = Vec::new();
    let mut pending: Vec<&Dir<'_>> = tree.get_dir(folder).into_iter().collect();
    while let Some(dir) = pending.pop() {
        for entry in dir.entries() {
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            match entry {
                DirEntry::Dir(dir) => pending.push(dir),
                // `cargo package` leaves out any folder that holds a Cargo.toml, so that is stored as Cargo.toml.in.
                DirEntry::File(file) if path.extension().is_some_and(|ending| ending == "in") => {
                    found.push((path.with_extension(""), file.contents()))
                }
                DirEntry::File(file) => found.push((path.into(), file.contents())),
            }
        }
    }
    found
}

/// Writes a working policy and its cases. Gives the files that its author will edit.
pub fn create(dir: &Path, name: &str, language: Language) -> Result<Vec<PathBuf>, AuthorError> {
    let source = dir.join("src").join(name);
    let mut planned = files(&TEMPLATES, language.word());
    planned.iter_mut().for_each(|file| {
        file.0 = if language == Language::Rules {
            dir.join(format!("{name}.toml"))
        } else {
            source.join(&file.0)
        }
    });
    let cases = TEMPLATES
        .get_file("cases.toml")
        .map(|file| (dir.join("tests").join(format!("{name}.toml")), file.contents()));
    planned.extend(cases);
    if let Some(taken) = planned
        .iter()
        .map(|file| &file.0)
        .chain([&source])
        .find(|path| path.exists())
    {
        return Err(AuthorError::Exists(taken.clone()));
    }
    for (path, contents) in &planned {
        disk::publish(
            path,
            String::from_utf8_lossy(contents).replace(PLACEHOLDER, name).as_bytes(),
        )?;
    }
    if language != Language::Rules {
        disk::publish(&source.join(".gitignore"), b"/sdk\n/target\n__pycache__\n")?;
        write_sdk(&source, language)?;
    }
    Ok(planned.into_iter().map(|file| file.0).collect())
}

/// Puts this binary's SDK beside a policy's source. Unchanged files keep their times, so that nothing rebuilds.
pub fn write_sdk(source: &Path, language: Language) -> io::Result<()> {
    for (path, contents) in files(&SDKS, language.word()) {
        let path = source.join("sdk").join(path);
        if fs::read(&path).ok().as_deref() != Some(contents) {
            disk::publish(&path, contents)?;
        }
    }
    Ok(())
}
