//! Settings files in JSON, with the entries under `hooks` and each event's name. Some agents keep the same in TOML.

mod document;
mod edit;
mod format;
mod schema;

use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use jsonc_parser::errors::ParseError;
use serde_json::{Value, json};

pub(super) use edit::put_setting;
pub use format::{Consequence, FailClosedSwitch, JsonFormat, JsonType, Schema, Syntax};

use super::{Hook, Origin, Registration, SettingsError, SettingsFile, Source, read_or_empty};
use crate::agents::AgentRef;
use crate::util::disk;
use crate::util::text::BOM;
use crate::util::toml_file::{TomlFile, to_json};
use document::Document;

/// A file that is open for editing.
pub struct JsonSettings {
    document: Document,
    /// Edits go through this syntax tree, which keeps comments and spacing.
    tree: CstRootNode,
}

impl JsonSettings {
    pub fn open(
        path: &Path,
        agent: AgentRef,
        format: &'static JsonFormat,
    ) -> Result<Box<dyn SettingsFile>, SettingsError> {
        let mut document = Document::empty(path, agent, format);
        load_json(&mut document)?;
        let tree = CstRootNode::parse(document.text.trim_start_matches(BOM), &format.syntax.options())
            .map_err(|error| syntax_error(path, &error))?;
        Ok(Box::new(Self { document, tree }))
    }
}

impl SettingsFile for JsonSettings {
    fn path(&self) -> &Path {
        &self.document.path
    }

    fn hooks(&self) -> Vec<Hook> {
        self.document.hooks()
    }

    fn register(&mut self, registration: &Registration<'_>) -> Result<(), SettingsError> {
        edit::register(self, registration)
    }

    fn unregister(&mut self) {
        edit::unregister(self);
    }

    fn edited_text(&self) -> Option<String> {
        let original = &self.document.text;
        let bom = if original.starts_with(BOM) { BOM } else { "" };
        let text = format!("{bom}{}", self.tree);
        (text != *original).then_some(text)
    }
}

/// A file as the agent takes it, with the mistakes that it passes over in silence.
pub fn read_source(path: &Path, origin: Origin, agent: AgentRef, format: &'static JsonFormat) -> Source {
    let mut document = Document::empty(path, agent, format);
    let loaded = if disk::has_extension(path, "toml") {
        load_toml(&mut document)
    } else {
        load_json(&mut document)
    };
    schema::check(&document, origin, loaded.err())
}

/// The `.json` files in a folder that are not hidden, in order of name.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_hidden = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let mut files = disk::list(folder).unwrap_or_default();
    files.retain(|path| disk::has_extension(path, "json") && !is_hidden(path));
    files
}

/// Another of an agent's JSON files, which may hold comments and trailing commas. One that cannot be read is null.
pub fn read_value(path: &Path) -> Value {
    let text = read_or_empty(path).unwrap_or_default();
    parse(text.trim_start_matches(BOM), Syntax::WithCommentsAndTrailingCommas).unwrap_or_default()
}

/// A list's items. Empty for anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn load_json(document: &mut Document) -> Result<(), SettingsError> {
    document.text = read_or_empty(&document.path)?;
    document.value = parse(document.text.trim_start_matches(BOM), document.format.syntax)
        .map_err(|error| syntax_error(&document.path, &error))?;
    Ok(())
}

fn load_toml(document: &mut Document) -> Result<(), SettingsError> {
    document.text = read_or_empty(&document.path)?.trim_start_matches(BOM).into();
    let table: toml::Table = TomlFile::with_text(&document.path, &document.text)
        .parse()
        .map_err(|mistake| SettingsError::Shape {
            path: mistake.file,
            line: mistake.line.unwrap_or(1),
            problem: format!("not valid TOML: {}", mistake.problem),
        })?;
    document.value = to_json(&table.into());
    Ok(())
}

/// An empty text is an empty object.
fn parse(text: &str, syntax: Syntax) -> Result<Value, ParseError> {
    let value: Option<Value> = jsonc_parser::parse_to_serde_value(text, &syntax.options())?;
    Ok(value.unwrap_or_else(|| json!({})))
}

fn syntax_error(path: &Path, error: &ParseError) -> SettingsError {
    SettingsError::Syntax {
        path: path.into(),
        line: error.line_display(),
        problem: error.kind().to_string(),
    }
}

fn shell_command(handler: &Value) -> Option<&str> {
    handler["bash"].as_str().or(handler["command"].as_str())
}
