use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::de::DeTable;

use crate::base::disk::{self, Stamp};
use crate::base::text::line_at;
use crate::model::{Cause, Failure};

/// Something that a person must mend in a file.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{}: {problem}", file.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct Mistake {
    pub file: PathBuf,
    pub line: Option<usize>,
    pub problem: String,
}

impl Mistake {
    pub fn in_file(file: &Path, problem: impl Display) -> Self {
        Self {
            file: file.into(),
            line: None,
            problem: problem.to_string(),
        }
    }
}

impl From<Mistake> for Failure {
    fn from(mistake: Mistake) -> Self {
        Self::new(Cause::Config, mistake.to_string())
    }
}

/// A TOML file's text, which can say where in it a mistake lies.
#[derive(Clone, Debug, Default)]
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
    pub stamp: Option<Stamp>,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Option<Self>, Mistake> {
        let read = disk::optional(disk::read_text(path));
        let read = read.map_err(|error| Mistake::in_file(path, format!("cannot be read: {error}")))?;
        // CRLF would otherwise stay in multi-line strings, and change a message or a granted statement.
        Ok(read.map(|(text, stamp)| Self {
            path: path.into(),
            text: text.replace("\r\n", "\n"),
            stamp,
        }))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        toml::from_str(&self.text).map_err(|error| Mistake {
            line: error.span().map(|span| line_at(&self.text, span.start)),
            ..Mistake::in_file(&self.path, error.message())
        })
    }

    /// A mistake at the last of these nested keys that the file has.
    pub fn mistake(&self, keys: &[&str], problem: impl Display) -> Mistake {
        let (root, _) = DeTable::parse_recoverable(&self.text);
        let (mut table, mut line) = (Some(root.get_ref()), None);
        for key in keys {
            let Some((found, value)) = table.and_then(|table| table.get_key_value(*key)) else {
                break;
            };
            (table, line) = (
                value.get_ref().as_table(),
                Some(line_at(&self.text, found.span().start)),
            );
        }
        Mistake {
            line,
            ..Mistake::in_file(&self.path, problem)
        }
    }

    /// As much as can be read, and whether that is all: in a broken file, the whole lines before the first table.
    pub fn salvage(&self) -> (toml::Table, bool) {
        let top = self.text.lines().take_while(|line| !line.trim_start().starts_with('['));
        match self.text.parse() {
            Ok(table) => (table, true),
            Err(_) => (
                top.filter_map(|line| line.parse::<toml::Table>().ok())
                    .flatten()
                    .collect(),
                false,
            ),
        }
    }
}
