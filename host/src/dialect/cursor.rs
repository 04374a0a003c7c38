use super::reply::{Output, context};
use super::{Abilities, Dialect};
use crate::model::{Answer, Event, Moment, Tool};
use crate::util::json::Object;

pub const DIALECT: Dialect = Dialect {
    events: &[
        ("preToolUse", "PreToolUse"),
        ("beforeShellExecution", "PreToolUse"),
        ("beforeMCPExecution", "PreToolUse"),
        ("beforeReadFile", "PreToolUse"),
        ("postToolUse", "PostToolUse"),
        ("afterShellExecution", "PostToolUse"),
        ("afterMCPExecution", "PostToolUse"),
        ("afterFileEdit", "PostToolUse"),
        ("postToolUseFailure", "PostToolUseFailure"),
        ("beforeSubmitPrompt", "UserPromptSubmit"),
        ("stop", "Stop"),
        ("subagentStart", "SubagentStart"),
        ("subagentStop", "SubagentStop"),
        ("sessionStart", "SessionStart"),
        ("sessionEnd", "SessionEnd"),
        ("preCompact", "PreCompact"),
    ],
    tools: &[("Shell", "Bash"), ("List", "LS"), ("Task", "Agent")],
    mcp,
    abilities,
    tells: false,
    write,
};

fn mcp(tool: &mut Tool, payload: &Object<'_>) {
    let name = tool.native.strip_prefix("MCP:");
    if let Some(server) = payload.first_text(&["mcp_server_name"]) {
        tool.name = format!("mcp__{server}__{}", name.unwrap_or(&tool.native));
    } else if let Some(name) = name {
        (tool.name, tool.serverless) = (format!("mcp__unknown__{name}"), Some(name.into()));
    }
}

fn abilities(event: &Event) -> Abilities {
    let (native, moment) = (event.native_name.as_str(), event.moment());
    let general = native.ends_with("ToolUse");
    Abilities {
        block: matches!(moment, Moment::BeforeTool | Moment::Prompt | Moment::Stop) || general,
        ask: native == "beforeShellExecution",
        approve: false,
        rewrite: general && moment == Moment::BeforeTool,
        context: general || moment == Moment::Prompt || event.name == "SessionStart",
    }
}

fn write(event: &Event, answer: &Answer, output: &mut Output) -> u8 {
    output
        .set("additional_context", context(answer))
        .set("updated_input", &answer.rewrite);
    let Some(reason) = answer.verdict.reason() else {
        return 0;
    };
    match event.moment() {
        Moment::Prompt => output.set("continue", false).set("user_message", reason),
        Moment::Stop => output.set("followup_message", reason),
        Moment::AfterTool => output.set(
            "additional_context",
            [&answer.context[..], &[reason.into()]].concat().join("\n\n"),
        ),
        _ => output
            .set("permission", answer.verdict.word())
            .set("user_message", reason)
            .set("agent_message", reason),
    };
    0
}
