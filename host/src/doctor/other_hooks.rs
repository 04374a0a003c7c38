//! Other tools' hooks that are sound, but let a tool run when they break.

use super::examination::Subject;
use crate::agents::settings::{Hook, Obstacle, is_stopped};
use crate::model::{Finding, Findings, Section, Topic};
use crate::util::text::cut_chars;

pub fn note_those_that_fail_open(subject: &Subject<'_>, obstacles: &[Obstacle], findings: &mut Findings) {
    let agent = subject.agent;
    let mut open: Vec<&Hook> = Vec::new();
    for source in subject.sources {
        for hook in &source.hooks {
            let guards_a_tool = agent.vocabulary().common_event(&hook.event).moment().precedes_tool() && !hook.is_async;
            let runs = !is_stopped(hook, source.origin, obstacles);
            if guards_a_tool && runs && hook.fails_closed == Some(false) && !hook.is_from_init() {
                open.push(hook);
            }
        }
    }
    let (Some(first), Some(setting)) = (open.first(), agent.fail_closed_setting()) else {
        return;
    };
    let command = cut_chars(first.command.as_deref().unwrap_or("the hook"), 60);
    let mut message = format!("{}: if `{command}` crashes or times out, the tool runs", first.place());
    if open.len() > 1 {
        message += &format!("; the same goes for {} more of {agent}'s hooks", open.len() - 1);
    }
    let fix = format!("To have {agent} refuse the call when a hook fails, add {setting} beside that hook's command.");
    findings.push(Finding::note(Topic::NotBlockMode, message, &fix).under(Section::OtherHooks));
}
