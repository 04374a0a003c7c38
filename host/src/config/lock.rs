//! `wasmhook.lock`: the commit that each source runs at. A team commits it, so that all run the same.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::util::disk;
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;

pub const LOCK_FILE: &str = "wasmhook.lock";
const VERSION: i64 = 1;
const HEADING: &str = "# `wasmhook sync` writes this file. Commit it.\n";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    /// By the source's name.
    #[serde(default)]
    pub sources: BTreeMap<String, Pin>,
}

/// The commit that was chosen for a source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The source's `ref` at the time.
    #[serde(rename = "ref")]
    pub reference: String,
    #[serde(deserialize_with = "read_commit")]
    pub commit: String,
    /// The commit that `ref` named then, if `sync --to` chose another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// `ref` was a tag then.
    #[serde(default, rename = "tag", skip_serializing_if = "std::ops::Not::not")]
    pub is_tag: bool,
}

impl Pin {
    pub fn head(&self) -> &str {
        self.head.as_ref().unwrap_or(&self.commit)
    }
}

impl Lock {
    /// A missing file locks nothing.
    pub fn read(dir: &Path) -> Result<Self, Mistake> {
        match TomlFile::read(&dir.join(LOCK_FILE))? {
            Some(file) => Self::parse(&file),
            None => Ok(Self::default()),
        }
    }

    pub fn parse(file: &TomlFile) -> Result<Self, Mistake> {
        #[derive(Deserialize)]
        struct AnyFormat {
            version: i64,
        }

        // As after a merge conflict.
        let with_advice = |mistake: Mistake| Mistake {
            problem: format!("{}; mend it, or delete it and sync anew", mistake.problem.trim_end()),
            ..mistake
        };
        if file.parse::<AnyFormat>().map_err(with_advice)?.version > VERSION {
            return Err(file.mistake(&["version"], "it is in a later format: upgrade wasmhook"));
        }
        file.parse().map_err(with_advice)
    }

    pub fn write(&self, dir: &Path) -> io::Result<()> {
        let path = dir.join(LOCK_FILE);
        let sources = toml::to_string(self).map_err(io::Error::other)?;
        let text = format!("{HEADING}version = {VERSION}\n\n{sources}");
        disk::publish_in_place(&path, text.as_bytes()).map_err(|error| disk::naming(&path, &error))
    }
}

/// A whole id, of SHA-1 or SHA-256. It goes into git's arguments and a folder's name.
fn read_commit<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let commit = String::deserialize(from)?.to_ascii_lowercase();
    if !matches!(commit.len(), 40 | 64) || !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(D::Error::custom("expected the whole id of a commit"));
    }
    Ok(commit)
}

/// A commit as people write it.
pub fn short_commit(commit: &str) -> &str {
    crate::util::text::cut_chars(commit, 12)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_relied_on_is_a_mistake() {
        let with_commit = |commit: &str| format!("version = 1\n[sources.a]\nref = 'main'\ncommit = '{commit}'");
        for (text, problem) in [
            (with_commit(&"A".repeat(40)), None),
            (with_commit("../../x"), Some("whole id")),
            (with_commit("abc123"), Some("whole id")),
            ("version = 2\nsources = 7".into(), Some("later format")),
            (String::new(), Some("missing field `version`")),
        ] {
            let found = Lock::parse(&TomlFile::with_text(LOCK_FILE, &text)).err();
            match (found, problem) {
                (Some(mistake), Some(problem)) => assert!(mistake.problem.contains(problem), "{mistake}"),
                (found, problem) => assert_eq!(found.is_some(), problem.is_some(), "{text}"),
            }
        }
    }
}
