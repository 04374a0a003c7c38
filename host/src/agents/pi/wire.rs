//! Pi's tools, and the liberties that it takes with a path.

use crate::agents::wire::{Field, Vocabulary, path_readings};
use crate::model::Tool;

pub static VOCABULARY: Vocabulary = Vocabulary {
    tools: &[
        ("bash", "Bash"),
        ("powershell", Tool::POWERSHELL),
        ("read", "Read"),
        ("write", "Write"),
        ("edit", "Edit"),
        ("grep", "Grep"),
        ("find", "Glob"),
        ("ls", "LS"),
    ],
    keeps_tool_names: true,
    keys: &[
        (Field::Path, &["path"]),
        (Field::SearchPath, &["path"]),
        (Field::FileText, &["content"]),
        (Field::Replacement, &["newText"]),
    ],
    ..Vocabulary::COMMON
};

/// In this order, it makes unusual spaces plain, drops a leading `@`, and expands `~` or a `file:` URL.
pub fn other_readings(path: &str) -> Vec<String> {
    let is_unusual_space = |c| {
        matches!(
            c,
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}'
        )
    };
    let spaced = path.replace(is_unusual_space, " ");
    let plain = spaced.strip_prefix('@').unwrap_or(&spaced);
    let expanded = path_readings::from_home(plain).or_else(|| path_readings::from_url(plain));
    let reading = expanded.unwrap_or_else(|| plain.into());
    if reading == path { Vec::new() } else { vec![reading] }
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::json;

    use super::super::Pi;
    use crate::agents::wire::testing::{call, check_reading};

    #[test]
    fn payloads() {
        let edits = json!([{ "oldText": "a", "newText": "x" }, { "oldText": "b", "newText": "y" }]);
        check_reading(&Pi, &[
            (call("bash", json!({ "command": "ls" })), "PreToolUse Bash `ls` in /shop"),
            (call("read", json!({ "path": "@.env" })), "PreToolUse Read Read(/shop/@.env) Read(/shop/.env)"),
            (call("read", json!({ "path": "file:///a%20b" })), "PreToolUse Read Read(/shop/file:/a%20b) Read(/a b)"),
            (call("read", json!({ "path": "/a\u{a0}b" })), "PreToolUse Read Read(/a\u{a0}b) Read(/a b)"),
            (call("edit", json!({ "path": "a", "edits": edits })), "PreToolUse Edit Write(/shop/a) +x\ny"),
            (call("find", json!({ "pattern": "*" })), "PreToolUse Glob Read(/shop)"),
        ]);
    }
}
