//! Keeps secrets away from the model and out of source files, and the agent's hands off its own guard.

mod committed;
mod credentials;
mod flows;
mod globs;
mod guard_files;
mod inspection;
mod named_values;
mod off_switches;
mod output;
mod overwrites;
mod path_index;
mod search_lines;
mod secrets;
mod stores;
#[path = "../../../host/src/audit/token_forms.rs"]
mod token_forms;

/// What build.rs gathers from `host/src/agents/*/protected.txt`.
mod protected {
    include!(concat!(env!("OUT_DIR"), "/protected.rs"));
}

use guard_kit::protect::{Protection, Timeline, UNSAVED_WORK};
use guard_kit::{Folders, PausedRules, Rule, Rulebook};
use serde::Deserialize;
use wasmhook_sdk::{Event, Grant, Policy, Result, Setup, Verdict};

use inspection::Inspection;
use output::{SECRET_OUTPUT, Screen};

const RULES: &[Rule] = &[
    inspection::SECRET_FILE,
    inspection::CREDENTIAL_IN_SOURCE,
    inspection::PLACEHOLDER_IN_FILE,
    inspection::GUARD_FILES,
    SECRET_OUTPUT,
    UNSAVED_WORK,
    guard_kit::UNPARSED,
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileGuard {
    /// Globs of further secret files.
    secrets: Vec<String>,
    rules: Rulebook,
    paused_rules: PausedRules,
}

impl Policy for FileGuard {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        setup.summary("Protects secrets, and wasmhook's own files");
        setup.needs(Grant::Files);
        setup.on("PreToolUse", &["Bash", "Read", "Grep", "Write", "Edit", "NotebookEdit"]);
        setup.wants(Grant::Git);
        if self.rules.protects(UNSAVED_WORK) {
            setup.wants(Grant::Snapshot);
        }
        if !self.rules.spares(SECRET_OUTPUT, None, None, &Folders::default()) {
            setup.wants(Grant::Redact);
            setup
                .on("PostToolUse", &output::TOOLS)
                .on("PostToolUseFailure", &output::TOOLS);
        }
        self.rules.check_names(RULES, &self.paused_rules)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.name() == "PreToolUse" {
            return self.judge(event);
        }
        let screen = Screen {
            secret_globs: &self.secrets,
            rules: &self.rules,
            paused: &self.paused_rules,
        };
        screen.apply(event)?;
        Ok(Verdict::Pass)
    }
}

impl FileGuard {
    fn judge(&self, event: &Event) -> Result<Verdict> {
        let folders = Folders::locate()?;
        let mut inspection = Inspection::new(&self.secrets, &folders);
        let mut risks = Vec::new();
        if let Some(line) = event.shell_command() {
            inspection.script(wasmhook_shell::parse(&line, &folders.shell_context(event)))?;
        }
        for file in event.files()? {
            overwrites::check(
                event,
                &file,
                &self.rules,
                &folders,
                &mut inspection.objections,
                &mut risks,
            );
            inspection.tool_file(event, file)?;
        }
        let protection = Protection {
            rules: &self.rules,
            folders: &folders,
            paused: &self.paused_rules,
            timeline: &Timeline::default(),
        };
        Ok(protection.verdict(inspection.objections, risks))
    }
}

wasmhook_sdk::export!(FileGuard);
