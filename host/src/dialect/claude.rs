use super::reply::{Output, context};
use super::{Abilities, Dialect};
use crate::model::{Answer, Event, Moment, Verdict};

pub const DIALECT: Dialect = Dialect {
    events: &[],
    tools: &[],
    mcp: |_, _| {},
    abilities,
    tells: true,
    write,
};

#[rustfmt::skip]
const ALSO_BLOCK: [&str; 11] = [
    "PostToolBatch", "UserPromptExpansion", "ConfigChange", "PreCompact", "WorktreeCreate", "PreModelSwitch",
    "TaskCreated", "TaskCompleted", "TeammateIdle", "Elicitation", "ElicitationResult",
];

#[rustfmt::skip]
const TAKE_CONTEXT: [&str; 13] = [
    "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "UserPromptSubmit", "UserPromptExpansion",
    "Stop", "SubagentStop", "SubagentStart", "SessionStart", "Setup", "Notification", "PostModelSwitch",
];

fn abilities(event: &Event) -> Abilities {
    let (name, moment) = (event.name.as_str(), event.moment());
    Abilities {
        block: moment != Moment::Other || ALSO_BLOCK.contains(&name),
        ask: moment == Moment::BeforeTool,
        approve: moment.precedes_tool(),
        rewrite: moment.precedes_tool() && name != "PreSkillShellCommand",
        context: TAKE_CONTEXT.contains(&name),
    }
}

pub fn write(event: &Event, answer: &Answer, output: &mut Output) -> u8 {
    let mut specific = Output::default();
    specific.set("additionalContext", context(answer));
    match event.moment() {
        Moment::BeforeTool => {
            _ = specific
                .permission(&answer.verdict)
                .set("updatedInput", &answer.rewrite)
        }
        Moment::Permission => _ = specific.set("decision", Output::default().behavior(answer)),
        _ => _ = output.block(&answer.verdict),
    }
    output.nest(event, specific);
    // At a permission request, exit 2 is ignored along with the reply.
    if matches!(answer.verdict, Verdict::Deny(_)) && event.moment() != Moment::Permission {
        2
    } else {
        0
    }
}
