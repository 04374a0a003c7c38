use super::reply::{Output, context};
use super::{Abilities, Dialect};
use crate::model::{Answer, Event, Moment, Tool, Verdict};
use crate::util::json::Object;

pub const DIALECT: Dialect = Dialect {
    events: &[
        ("BeforeTool", "PreToolUse"),
        ("AfterTool", "PostToolUse"),
        ("BeforeAgent", "UserPromptSubmit"),
        ("AfterAgent", "Stop"),
        ("PreCompress", "PreCompact"),
    ],
    tools: &[
        ("run_shell_command", "Bash"),
        ("read_file", "Read"),
        ("read_many_files", "Read"),
        ("write_file", "Write"),
        ("replace", "Edit"),
        ("grep_search", "Grep"),
        ("search_file_content", "Grep"),
        ("glob", "Glob"),
        ("list_directory", "LS"),
        ("web_fetch", "WebFetch"),
        ("google_web_search", "WebSearch"),
    ],
    mcp,
    abilities,
    tells: true,
    write,
};

fn mcp(tool: &mut Tool, payload: &Object<'_>) {
    let context = Object::of(payload.raw("mcp_context").unwrap_or_default());
    if let (Some(server), Some(name)) = (context.first_text(&["server_name"]), context.first_text(&["tool_name"])) {
        tool.name = format!("mcp__{server}__{name}");
    }
}

fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other,
        // A headless Gemini would wait for ever, and the payload does not say whether it is one.
        ask: false,
        approve: false,
        rewrite: moment == Moment::BeforeTool,
        context: matches!(moment, Moment::AfterTool | Moment::Prompt) || event.name == "SessionStart",
    }
}

fn write(event: &Event, answer: &Answer, output: &mut Output) -> u8 {
    output.block(&answer.verdict);
    if matches!(answer.verdict, Verdict::Deny(_)) && event.moment() == Moment::BeforeTool {
        output.set("decision", "deny");
    }
    let mut specific = Output::default();
    specific
        .set("additionalContext", context(answer))
        .set("tool_input", &answer.rewrite);
    output.nest(event, specific);
    0
}
