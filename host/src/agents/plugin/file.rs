//! The plugin's file, which is ours alone: `init` writes all of it, and `uninstall` removes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::settings::{
    Hook, Obstacle, Origin, Reach, Registration, SettingsError, SettingsFile, Source, read_or_empty,
};
use crate::model::{Finding, Topic};
use crate::util::text::BOM;

/// How the file is known for ours. Every later release must still know these words.
const MARK: &str = "// Written by `wasmhook init`";
const HEADER: &str = ", which will replace any change. It holds no policy, and only starts wasmhook.
// biome-ignore-all format: `wasmhook doctor` compares this file with what `init` writes.
/* eslint-disable */

const SETUP = ";
const RUNNER: &str = include_str!("runner.js");

/// The part of the file that differs from one `init` to another.
#[derive(Serialize, Deserialize)]
struct Setup {
    agent: String,
    /// The user's plugin and a project's need names of their own, or an agent may load only one.
    name: String,
    entries: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    command: String,
    timeout: u64,
    fail_closed: bool,
}

pub struct PluginFile {
    path: PathBuf,
    /// The agent's own `plugin.js`.
    code: &'static str,
    /// As it was read, less a byte-order mark and carriage returns. Empty if there is no file.
    original: String,
    /// Empty once the plugin has been taken out.
    edited: Option<String>,
}

impl PluginFile {
    pub fn open(path: &Path, code: &'static str) -> Result<Box<dyn SettingsFile>, SettingsError> {
        Ok(Box::new(Self::read(path, code)?))
    }

    fn read(path: &Path, code: &'static str) -> Result<Self, SettingsError> {
        Ok(Self {
            path: path.into(),
            code,
            original: read_or_empty(path)?.trim_start_matches(BOM).replace("\r\n", "\n"),
            edited: None,
        })
    }

    fn is_ours(&self) -> bool {
        self.original.starts_with(MARK)
    }

    fn setup(&self) -> Option<Setup> {
        let (_, rest) = self.original.split_once("const SETUP = ").filter(|_| self.is_ours())?;
        serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
    }

    fn text_with(&self, setup: &Setup) -> String {
        let setup = serde_json::to_string_pretty(setup).unwrap_or_default();
        format!("{MARK}{HEADER}{setup};\n\n{RUNNER}\n{}", self.code)
    }

    fn is_as_init_writes_it(&self) -> bool {
        self.setup()
            .is_some_and(|setup| self.text_with(&setup) == self.original)
    }
}

impl SettingsFile for PluginFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn hooks(&self) -> Vec<Hook> {
        let entries = self.setup().map(|setup| setup.entries).unwrap_or_default();
        let hook = |(event, entry): (String, Entry)| Hook {
            timeout_seconds: Some(entry.timeout as f64),
            fails_closed: Some(entry.fail_closed),
            ..Hook::plain(&self.path, &event, 0, Some(&entry.command))
        };
        entries.into_iter().map(hook).collect()
    }

    fn register(&mut self, registration: &Registration<'_>) -> Result<(), SettingsError> {
        if !self.is_ours() && !self.original.trim().is_empty() {
            return Err(SettingsError::Shape {
                path: self.path.clone(),
                line: 1,
                problem: "`wasmhook init` did not write this file, and needs its name; rename it".into(),
            });
        }
        let mut entries = BTreeMap::new();
        for event in Registration::events(registration.agent) {
            let entry = Entry {
                command: registration.command(event),
                timeout: registration.timeout_seconds(event),
                fail_closed: registration.fails_closed_at(event),
            };
            entries.insert(event.to_string(), entry);
        }
        let name = match registration.scope.project() {
            Some(_) => "wasmhook",
            None => "wasmhook-user",
        };
        self.edited = Some(self.text_with(&Setup {
            agent: registration.agent.to_string(),
            name: name.into(),
            entries,
        }));
        Ok(())
    }

    fn unregister(&mut self) {
        if self.is_ours() {
            self.edited = Some(String::new());
        }
    }

    fn edited_text(&self) -> Option<String> {
        self.edited.clone().filter(|text| *text != self.original)
    }

    fn is_removed(&self) -> bool {
        self.edited.as_deref() == Some("")
    }
}

/// `doctor` runs no JavaScript, so it vouches only for the code that it would write itself.
pub fn read_source(path: &Path, origin: Origin, code: &'static str) -> Source {
    let (hooks, problem) = match PluginFile::read(path, code) {
        Ok(file) if file.is_as_init_writes_it() => (file.hooks(), None),
        Ok(file) => {
            let problem = "the plugin has been changed, or is from another release, so it may not work";
            (file.hooks(), Some(format!("{}: {problem}", path.display())))
        }
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    let reach = if hooks.is_empty() {
        Reach::Unread {
            mentions_wasmhook: true,
        }
    } else {
        Reach::File(path.into())
    };
    let fix = match origin {
        Origin::Project => "Run `wasmhook init`, and have your formatter leave the file alone.",
        Origin::User | Origin::Managed => "Run `wasmhook init --user`.",
    };
    let mistake = problem.map(|problem| Obstacle::stopping(reach, Finding::problem(Topic::Schema, problem, fix)));
    Source {
        path: path.into(),
        origin,
        is_borrowed: false,
        settings: Value::Null,
        hooks,
        mistakes: Vec::from_iter(mistake),
    }
}
