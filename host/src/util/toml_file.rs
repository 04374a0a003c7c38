//! A TOML file's text, which can say where in it a mistake lies.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use super::disk::{self, RegularFile, Stamp};
use super::mistake::{Mistake, with_nearest_name};
use super::text::line_at;

#[derive(Clone, Debug, Default)]
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
    /// `None` unless the text is that of a file whose stamp can be trusted.
    pub stamp: Option<Stamp>,
}

impl TomlFile {
    /// Text that stands in for the file at `path`.
    pub fn with_text(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            stamp: None,
        }
    }

    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Mistake> {
        let file = disk::optional(Self::read_existing(path)).map_err(|error| Mistake::unreadable(path, &error))?;
        if file.is_none() && path.is_symlink() {
            return Err(Mistake::in_file(path, "is a link to a file that does not exist"));
        }
        Ok(file)
    }

    fn read_existing(path: &Path) -> io::Result<Self> {
        let file = RegularFile::open(path)?;
        let stamp = file.settled_stamp();
        // CRLF would otherwise stay in multi-line strings, and change a message or a granted statement.
        let text = file.read_text()?.replace("\r\n", "\n");
        Ok(Self {
            path: path.into(),
            text,
            stamp,
        })
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        toml::from_str(&self.text).map_err(|error| {
            let problem = with_nearest_name(error.message());
            match error.span() {
                Some(span) => Mistake::at_line(&self.path, line_at(&self.text, span.start), problem),
                None => Mistake::in_file(&self.path, problem),
            }
        })
    }

    /// A mistake at the last of these nested keys that the file has. In an array, a key is an index from 0.
    pub fn mistake(&self, keys: &[&str], problem: impl Display) -> Mistake {
        let mut mistake = Mistake::in_file(&self.path, problem);
        let (root, _) = DeTable::parse_recoverable(&self.text);
        let mut value = &DeValue::Table(root.into_inner());
        for key in keys {
            let Some((offset, inner)) = entry(value, key) else {
                break;
            };
            mistake.line = Some(line_at(&self.text, offset));
            value = inner;
        }
        mistake
    }

    /// The whole file, unless its syntax is broken.
    pub fn table(&self) -> Option<toml::Table> {
        self.text.parse().ok()
    }

    /// As much as can be read. Of a file with broken syntax, that is the good lines before the first table.
    pub fn salvage(&self) -> toml::Table {
        if let Some(whole) = self.table() {
            return whole;
        }
        let mut salvaged = toml::Table::new();
        let mut disputed = Vec::new();
        for line in self.text.lines() {
            if line.trim_start().starts_with('[') {
                break;
            }
            for (key, value) in line.parse::<toml::Table>().unwrap_or_default() {
                if salvaged.get(&key).is_some_and(|earlier| *earlier != value) {
                    disputed.push(key.clone());
                }
                salvaged.insert(key, value);
            }
        }
        // As in a merge conflict, where neither side can be believed.
        for key in disputed {
            salvaged.remove(&key);
        }
        salvaged
    }
}

/// Where an entry of a table or an array starts in the text, and its value.
fn entry<'a, 'i>(container: &'a DeValue<'i>, key: &str) -> Option<(usize, &'a DeValue<'i>)> {
    match container {
        DeValue::Table(table) => {
            let (key, value) = table.get_key_value(key)?;
            Some((key.span().start, value.get_ref()))
        }
        DeValue::Array(items) => {
            let item = items.get(key.parse::<usize>().ok()?)?;
            Some((item.span().start, item.get_ref()))
        }
        _ => None,
    }
}

/// As serde would, except that a date becomes text and not a private table.
pub fn to_json(value: &toml::Value) -> serde_json::Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.iter().map(to_json).collect(),
        toml::Value::Table(table) => table.iter().map(|(key, value)| (key.clone(), to_json(value))).collect(),
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}
