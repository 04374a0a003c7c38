use super::reply::Output;
use super::{Abilities, Dialect, claude};
use crate::model::{Answer, Event, Moment, Verdict};

pub const DIALECT: Dialect = Dialect {
    events: &[],
    tools: &[("apply_patch", "Edit"), ("view_image", "Read")],
    mcp: |tool, _| tool.loses_hyphens = tool.name.starts_with("mcp__"),
    abilities,
    tells: true,
    write,
};

fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other,
        ask: false,
        approve: moment == Moment::Permission,
        rewrite: moment == Moment::BeforeTool,
        context: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt)
            || event.name == "SessionStart",
    }
}

/// Claude Code's form with exit 0: after exit 2 Codex reads standard error alone, and the person would be told nothing.
fn write(event: &Event, answer: &Answer, output: &mut Output) -> u8 {
    // Codex takes a new input only beside `allow`, which there skips no approval.
    let verdict = match &answer.verdict {
        Verdict::Pass if answer.rewrite.is_some() => Verdict::Approve("wasmhook rewrote the input".into()),
        verdict => verdict.clone(),
    };
    claude::write(
        event,
        &Answer {
            verdict,
            ..answer.clone()
        },
        output,
    );
    0
}
