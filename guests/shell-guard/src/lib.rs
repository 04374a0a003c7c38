//! Stops shell commands that destroy work by accident.

mod deletes;
mod disks;
mod downloads;
mod git;
mod guard_off;
mod interpreters;
mod sql;
#[cfg(test)]
mod testing;
mod worktrees;

use guard_kit::{Folders, Objection, PausedRules, Rule, Rulebook, quoted, touches_by_command};
use serde::Deserialize;
use wasmhook_sdk::{Event, Grant, Policy, Result, Setup, Verdict};
use wasmhook_shell::{Command, Script};

use downloads::Downloads;
use git::ProtectedBranches;

const RULES: &[Rule] = &[
    git::DISCARD,
    git::STASH,
    git::HISTORY,
    git::PUSH,
    git::PROTECTED_BRANCH,
    deletes::RULE,
    disks::RULE,
    sql::RULE,
    downloads::RULE,
    guard_off::RULE,
    guard_off::SETUP,
    guard_kit::UNPARSED,
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShellGuard {
    protected_branches: Vec<String>,
    rules: Rulebook,
    paused_rules: PausedRules,
}

impl Policy for ShellGuard {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        setup.summary("Stops shell commands that destroy work");
        setup.on("PreToolUse", &["Bash", worktrees::TOOL]);
        setup.needs(Grant::Files);
        if !self.protected_branches.is_empty() {
            setup.needs(Grant::Git);
        }
        self.rules.check_names(RULES, &self.paused_rules)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let folders = Folders::locate()?;
        let line = event.shell_command().unwrap_or_default();
        let mut script = wasmhook_shell::parse(&line, &folders.shell_context(event));
        let mut objections = self.objections(&mut script, &folders)?;
        if event.is_tool(worktrees::TOOL) {
            objections.extend(worktrees::check(event)?);
        }
        Ok(self.rules.verdict(&objections, &folders, &self.paused_rules))
    }
}

impl ShellGuard {
    /// What every rule has against every command, in the order of the line.
    fn objections(&self, script: &mut Script, folders: &Folders) -> Result<Vec<Objection>> {
        let mut objections = Vec::new();
        let mut branches = ProtectedBranches::new(&self.protected_branches);
        let mut downloads = Downloads::default();
        let touches = touches_by_command(script);
        for (index, (command, touched)) in script.commands.iter().zip(touches).enumerate() {
            if let Some(subcommand) = command.git_subcommand() {
                objections.extend(git::check(command, &subcommand));
                objections.extend(branches.check(command, &subcommand)?);
            }
            objections.extend(deletes::check(command, &touched, folders)?);
            objections.extend(disks::check(command, &touched));
            objections.extend(sql::check(command));
            objections.extend(downloads.check(index, command, &touched));
            objections.extend(guard_off::check(command));
        }
        objections.extend(guard_off::check_variables(script));
        objections.extend(Objection::if_unparsed(script));
        Ok(objections)
    }
}

/// An objection whose message quotes the command. `predicate` goes on: what would be lost, then what to do instead.
fn objection(rule: Rule, command: &Command, predicate: &str) -> Objection {
    let shown = command.to_string();
    let subject = if command.words.is_empty() {
        "This redirection".into()
    } else {
        quoted(&shown)
    };
    Objection {
        rule,
        message: format!("{subject} {predicate}"),
        command: Some(shown.into()),
        path: None,
    }
}

wasmhook_sdk::export!(ShellGuard);
