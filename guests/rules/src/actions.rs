//! What a rule does once it has matched, besides speaking: it runs a program, appends a line or emits a record.

use wasmhook_sdk::json::json;
use wasmhook_sdk::run::{self, Outcome};
use wasmhook_sdk::{Result, audit, files};

use crate::call::Call;
use crate::matching::Match;
use crate::once::Once;
use crate::project;
use crate::rule::Rule;
use crate::template::Fields;

/// How a rule's program ended.
pub struct Ran {
    pub outcome: Outcome,
    /// An earlier rule has run it in this call, and has said what there is to say.
    pub is_repeat: bool,
}

/// The programs that have run in this call.
#[derive(Default)]
pub struct Programs {
    ended: Vec<(String, Outcome)>,
}

impl Programs {
    pub fn run(&mut self, name: &str, rule: &Rule, found: &Match, call: &Call<'_>) -> Result<Ran> {
        // Such a rule only wants to know that the files as they are now have passed.
        if rule.once == Some(Once::Change)
            && let Some((_, outcome)) = self
                .ended
                .iter()
                .rfind(|(known, outcome)| known == name && outcome.started)
        {
            return Ok(Ran {
                outcome: outcome.clone(),
                is_repeat: true,
            });
        }
        let mut command = run::command(name).paths(&found.paths);
        if let Some(text) = &rule.text {
            command = command.text(text.fill(call.event, &found.fields));
        }
        let outcome = command.run();
        // Whatever became of it, it may have changed files.
        call.forget_git_status();
        let outcome = outcome?;
        self.ended.push((name.into(), outcome.clone()));
        Ok(Ran {
            outcome,
            is_repeat: false,
        })
    }
}

/// `append` and `audit`.
pub fn write_down(rule: &Rule, call: &Call<'_>, fields: &Fields) -> Result<()> {
    let line = rule.text.as_ref().map(|text| text.fill_as_line(call.event, fields));
    if let Some(name) = &rule.audit {
        // A record may have 16 KiB, in which an escaped character takes up to eight.
        let text = line.as_deref().map(|line| guard_kit::escaped(line, 2000));
        audit::emit(
            &name.fill(call.event, fields),
            &json!({ "rule": rule.name, "text": text }),
        )?;
    }
    if let (Some(file), Some(line)) = (&rule.append, line) {
        let path = project::locate(call, &file.fill_as_file_name(call.event, fields));
        files::append(&path, line.trim_end().to_owned() + "\n")?;
        call.forget_git_status();
    }
    Ok(())
}
