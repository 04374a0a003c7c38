//! The files that a tool's input names, and the text that it adds to them.

use super::vocabulary::{Field, keys};
use crate::agents::AgentRef;
use crate::model::{Access, FileAccess, Tool};
use crate::util::json::{self, Object};

/// What one of the common file tools does, and where its input says so.
pub struct FileTool {
    access: Access,
    /// The fields that may hold its path, the likeliest first.
    path: &'static [Field],
    /// The same for the text that it adds.
    text: &'static [Field],
}

impl FileTool {
    pub fn named(name: &str) -> Option<Self> {
        use Field::{CellText, FileText, NotebookPath, Path, Replacement, SearchPath};
        let (access, path, text): (_, &[_], &[_]) = match name {
            "Read" => (Access::Read, &[Path, NotebookPath], &[]),
            "Grep" | "Glob" | "LS" => (Access::Read, &[SearchPath, Path], &[]),
            "Write" => (Access::Write, &[Path], &[FileText, Replacement]),
            "Edit" | "MultiEdit" => (Access::Write, &[Path, NotebookPath], &[Replacement, FileText]),
            "NotebookEdit" => (Access::Write, &[NotebookPath, Path], &[CellText, FileText]),
            "Delete" => (Access::Delete, &[Path], &[]),
            _ => return None,
        };
        Some(Self { access, path, text })
    }

    /// With their paths as written. Empty if the input does not say which they are.
    pub fn files(&self, agent: AgentRef, fields: &Object<'_>) -> Vec<FileAccess> {
        let new_text = match self.access {
            Access::Write => added_text(&keys(agent, self.text), fields),
            Access::Read | Access::Delete => None,
        };
        let file = |path| FileAccess {
            path,
            access: self.access,
            new_text: new_text.clone(),
        };
        self.paths(agent, fields).into_iter().map(file).collect()
    }

    fn paths(&self, agent: AgentRef, fields: &Object<'_>) -> Vec<String> {
        let path_key = keys(agent, self.path).into_iter().find(|key| is_given(fields, key));
        let mut paths = path_key.map(|key| paths_at(fields, key)).unwrap_or_default();
        for key in keys(agent, &[Field::MorePaths]) {
            if Some(key) != path_key {
                paths.extend(fields.get::<Vec<String>>(key).unwrap_or_default());
            }
        }
        let is_search = self.path.contains(&Field::SearchPath);
        if is_search && path_key.is_none() && paths.is_empty() {
            paths.push(".".into());
        }
        paths
    }
}

/// The local files of a tool that has another job, such as an upload.
pub fn carried_files(agent: AgentRef, tool: &Tool, fields: &Object<'_>) -> Vec<FileAccess> {
    let mut files = Vec::new();
    for &(pattern, key, access) in agent.vocabulary().carried_files {
        if tool.fits(pattern) {
            files.extend(paths_at(fields, key).into_iter().map(|path| FileAccess {
                path,
                access,
                new_text: None,
            }));
        }
    }
    files
}

/// Models fill in an optional field that they do not need with an empty value.
fn is_given(fields: &Object<'_>, key: &str) -> bool {
    let is_empty_list = || fields.get::<[String; 0]>(key).is_some();
    !matches!(fields.raw(key), None | Some("null" | "\"\"")) && !is_empty_list()
}

/// A key holds one path, or a list of them.
fn paths_at(fields: &Object<'_>, key: &str) -> Vec<String> {
    match fields.text(key) {
        Some(path) => vec![path],
        None => fields.get(key).unwrap_or_default(),
    }
}

/// The new text stands in a field, in each of a list of edits, or in a unified diff.
fn added_text(text_keys: &[&str], fields: &Object<'_>) -> Option<String> {
    let text_of = |fields: &Object<'_>| text_keys.iter().find_map(|key| fields.get::<String>(key));
    if let Some(text) = text_of(fields) {
        return Some(text);
    }
    if let Some(edits) = fields.raw("edits") {
        let texts: Vec<String> = json::items(edits)
            .into_iter()
            .filter_map(|edit| text_of(&Object::of(edit)))
            .collect();
        return Some(texts.join("\n"));
    }
    Some(added_lines(&fields.get::<String>("diff")?))
}

fn added_lines(diff: &str) -> String {
    let mut added = String::new();
    for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
        if let Some(text) = line.strip_prefix('+') {
            added += text;
            added += "\n";
        }
    }
    added
}
