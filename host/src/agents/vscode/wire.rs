//! VS Code's payloads and replies.

use serde_json::{Value, json};

use crate::agents::settings::json::items;
use crate::agents::wire::{Evidence, Field, JsonReply, ReplyBody, Vocabulary, name_mcp_tool, path_readings};
use crate::agents::{Event, claude, copilot};
use crate::model::{Abilities, Access, Answer, EventName, Moment, Tool};
use crate::util::json::Object;

pub static VOCABULARY: Vocabulary = Vocabulary {
    // An entry has Copilot's name for its event, and a payload has Claude Code's.
    events: copilot::wire::VOCABULARY.events,
    tools: &[
        ("run_in_terminal", "Bash"),
        ("send_to_terminal", "Bash"),
        ("create_and_run_task", "Bash"),
        ("read_file", "Read"),
        ("view_image", "Read"),
        ("create_file", "Write"),
        ("replace_string_in_file", "Edit"),
        ("insert_edit_into_file", "Edit"),
        ("apply_patch", "Edit"),
        ("multi_replace_string_in_file", "MultiEdit"),
        ("edit_notebook_file", "NotebookEdit"),
        ("grep_search", "Grep"),
        ("file_search", "Glob"),
        ("list_dir", "LS"),
        ("fetch_webpage", "WebFetch"),
        ("runSubagent", "Agent"),
    ],
    keeps_tool_names: true,
    keys: &[
        (Field::Path, &["filePath"]),
        (Field::SearchPath, &["path"]),
        (Field::Patch, &["input"]),
        (Field::FileText, &["content"]),
        (Field::Replacement, &["newString", "code"]),
        (Field::CellText, &["newCode"]),
    ],
    carried_files: &[
        ("WebFetch", "localFiles", Access::Read),
        ("create_directory", "dirPath", Access::Write),
        ("read_notebook_cell_output", "filePath", Access::Read),
    ],
    command_folder_keys: &["workspaceFolder"],
    ..Vocabulary::COMMON
};

/// No key is its own. Any of three habits gives it away, of which only the last shows in every payload.
pub fn recognize(payload: &Object<'_>) -> Option<Evidence> {
    if !payload.has("timestamp") || !payload.has("hook_event_name") || payload.has("sessionId") {
        return None;
    }
    let holds = |key: &str, part: &str| payload.text(key).is_some_and(|text| text.to_lowercase().contains(part));
    let starts_with_timestamp = payload.members().next().is_some_and(|(key, _)| key == "timestamp");
    let is_its_own = holds("tool_use_id", "__vscode-") || holds("transcript_path", "/github.copilot-chat/");
    (is_its_own || starts_with_timestamp).then_some(Evidence::Certain)
}

/// An MCP tool is `mcp_SERVER_TOOL`, where the server's name is in lower case and cut to 13 characters.
pub fn refine_tool(tool: &mut Tool) {
    if let Some(joined) = tool.native.strip_prefix("mcp_").map(String::from) {
        name_mcp_tool(tool, &joined, "_");
    }
}

pub fn flatten_input(tool: &Tool, input: &str) -> Option<Value> {
    let parsed = || serde_json::from_str::<Value>(input).unwrap_or_default();
    match tool.native.as_str() {
        "create_and_run_task" => Some(task_as_command(&parsed())),
        "multi_replace_string_in_file" => Some(replacements_as_one_edit(&parsed())),
        "edit_notebook_file" => Some(cell_as_one_text(parsed())),
        // It searches the whole workspace, and narrows that only by a glob.
        "grep_search" => Some(json!({})),
        "fetch_webpage" => Some(json!({ "localFiles": local_files(&parsed()) })),
        _ => None,
    }
}

fn texts(list: &Value) -> Vec<&str> {
    items(list).iter().filter_map(Value::as_str).collect()
}

fn task_as_command(input: &Value) -> Value {
    let task = &input["task"];
    let arguments = shlex::try_join(texts(&task["args"])).ok();
    let line = task["command"].as_str().zip(arguments);
    json!({
        "command": line.map(|(command, arguments)| format!("{command} {arguments}").trim_end().to_owned()),
        "workspaceFolder": input["workspaceFolder"],
    })
}

/// Each file counts as getting all of the new text.
fn replacements_as_one_edit(input: &Value) -> Value {
    let replacements = items(&input["replacements"]);
    let mut paths: Vec<&Value> = replacements.iter().map(|one| &one["filePath"]).collect();
    paths.dedup();
    json!({ "filePath": paths, "edits": replacements })
}

fn cell_as_one_text(mut input: Value) -> Value {
    if input["newCode"].is_array() {
        input["newCode"] = texts(&input["newCode"]).join("\n").into();
    }
    input
}

/// It also fetches `file:` URLs.
fn local_files(input: &Value) -> Vec<String> {
    texts(&input["urls"])
        .into_iter()
        .filter_map(path_readings::from_url)
        .collect()
}

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    let is_start = matches!(event.name, EventName::SessionStart | EventName::SubagentStart);
    Abilities {
        block: moment != Moment::Other,
        ask: moment == Moment::BeforeTool,
        approve: moment == Moment::BeforeTool,
        rewrite: moment == Moment::BeforeTool,
        context: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt) || is_start,
        message: true,
        ..Abilities::default()
    }
}

/// Claude Code's form with exit 0, after which alone it reads the JSON. At Stop, the decision is nested.
pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    if event.moment() != Moment::Stop {
        return claude::wire::reply_json(event, answer).into();
    }
    let mut specific = JsonReply::default();
    specific.set_block(&answer.verdict);
    let mut json = JsonReply::default();
    json.set_hook_specific(event, specific);
    json.into()
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::json;

    use super::super::VsCode;
    use crate::agents::wire::testing::{call, check_reading, check_replies, event};

    #[test]
    fn payloads() {
        let task = json!({ "workspaceFolder": "/web", "task": { "command": "rm -rf", "args": ["a b"] } });
        let replacements = json!([{ "filePath": "/a", "newString": "x" }, { "filePath": "/b", "newString": "y" }]);
        check_reading(&VsCode, &[
            (call("run_in_terminal", json!({ "command": "ls" })), "PreToolUse Bash `ls` in /shop"),
            (call("create_and_run_task", task), "PreToolUse Bash `rm -rf 'a b'` in /web"),
            (call("read_file", json!({ "filePath": "file:///a" })), "PreToolUse Read Read(/shop/file:/a) Read(/a)"),
            (call("create_file", json!({ "filePath": "/a", "content": "x" })), "PreToolUse Write Write(/a) +x"),
            (call("insert_edit_into_file", json!({ "filePath": "/a", "code": "x" })), "PreToolUse Edit Write(/a) +x"),
            (call("multi_replace_string_in_file", json!({ "replacements": replacements })), "PreToolUse MultiEdit Write(/a) +x\ny Write(/b) +x\ny"),
            (call("edit_notebook_file", json!({ "filePath": "/a", "newCode": ["x", "y"] })), "PreToolUse NotebookEdit Write(/a) +x\ny"),
            (call("grep_search", json!({ "query": "x", "includePattern": "**/*.ts" })), "PreToolUse Grep Read(/shop)"),
            (call("fetch_webpage", json!({ "urls": ["http://localhost/a", "file:///b"] })), "PreToolUse WebFetch Read(/b)"),
            (call("memory", json!({ "command": "view" })), "PreToolUse memory"),
        ]);
    }

    #[test]
    fn any_split_selects_an_mcp_tool() {
        let tool = event(&VsCode, &call("mcp_tasks_get_status", json!({}))).tool.unwrap();
        assert!(tool.fits("mcp__tasks__get_status"));
        assert!(!tool.fits("mcp__other__*"));
    }

    #[test]
    fn replies() {
        check_replies(&VsCode, &[
            ("PreToolUse", "deny notice", 0, json!({ "systemMessage": "hello", "hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "why",
            } })),
            ("PostToolUse", "deny", 0, json!({ "decision": "block", "reason": "why" })),
            ("Stop", "deny", 0, json!({ "hookSpecificOutput": { "hookEventName": "Stop", "decision": "block", "reason": "why" } })),
        ]);
    }
}
