//! Keeps secrets away from the model and out of source files, and the agent's hands off its own guard.

mod credentials;
mod globs;
mod guard_files;
mod inspection;
mod off_switches;
mod secrets;
mod stores;

/// What build.rs gathers from `host/src/agents/*/protected.txt`.
mod protected {
    include!(concat!(env!("OUT_DIR"), "/protected.rs"));
}

use guard_kit::{Folders, PausedRules, Rulebook};
use serde::Deserialize;
use wasmhook_sdk::{Event, Grant, Policy, Result, Setup, Verdict};

use inspection::Inspection;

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
        self.rules.check_names(inspection::RULES, &self.paused_rules)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let folders = Folders::locate()?;
        let mut inspection = Inspection::new(&self.secrets, &folders);
        if let Some(line) = event.shell_command() {
            inspection.script(wasmhook_shell::parse(&line, &folders.shell_context(event)))?;
        }
        for file in event.files()? {
            inspection.tool_file(event, file)?;
        }
        Ok(self.rules.verdict(&inspection.objections, &folders, &self.paused_rules))
    }
}

wasmhook_sdk::export!(FileGuard);
