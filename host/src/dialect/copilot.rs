use super::reply::{Output, context};
use super::{Abilities, Dialect};
use crate::model::{Answer, Event, Moment, Tool};
use crate::util::json::Object;

pub const DIALECT: Dialect = Dialect {
    events: &[
        ("preToolUse", "PreToolUse"),
        ("permissionRequest", "PermissionRequest"),
        ("postToolUse", "PostToolUse"),
        ("postToolUseFailure", "PostToolUseFailure"),
        ("userPromptSubmitted", "UserPromptSubmit"),
        ("agentStop", "Stop"),
        ("subagentStart", "SubagentStart"),
        ("subagentStop", "SubagentStop"),
        ("sessionStart", "SessionStart"),
        ("sessionEnd", "SessionEnd"),
        ("preCompact", "PreCompact"),
        ("notification", "Notification"),
    ],
    tools: &[
        ("bash", "Bash"),
        ("view", "Read"),
        ("create", "Write"),
        ("edit", "Edit"),
        ("apply_patch", "Edit"),
        ("grep", "Grep"),
        ("rg", "Grep"),
        ("glob", "Glob"),
        ("web_fetch", "WebFetch"),
        ("task", "Agent"),
    ],
    mcp,
    abilities,
    tells: false,
    write,
};

/// Copilot joins server and tool with a hyphen, which both may hold. Any split can select the tool.
fn mcp(tool: &mut Tool, _: &Object<'_>) {
    if tool.native.starts_with("mcp__") {
        return;
    }
    let separator = if tool.native.contains('/') { '/' } else { '-' };
    let split = |(at, _)| format!("mcp__{}__{}", &tool.native[..at], &tool.native[at + 1..]);
    let mut readings = tool.native.rmatch_indices(separator).take(32).map(split);
    if let Some(likeliest) = readings.next() {
        (tool.name, tool.aliases) = (likeliest, readings.collect());
    }
}

fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other && event.name != "PostToolUseFailure",
        ask: moment == Moment::BeforeTool,
        approve: moment.precedes_tool(),
        rewrite: moment == Moment::BeforeTool,
        context: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt)
            || event.name == "SessionStart",
    }
}

/// Always exit 0: any other code loses the reason.
fn write(event: &Event, answer: &Answer, output: &mut Output) -> u8 {
    output.set("additionalContext", context(answer));
    match event.moment() {
        Moment::BeforeTool => _ = output.permission(&answer.verdict).set("modifiedArgs", &answer.rewrite),
        Moment::Permission => _ = output.behavior(answer),
        _ => _ = output.block(&answer.verdict),
    }
    0
}
