//! Stops shell commands that destroy work by accident.

mod deletes;
mod disks;
mod downloads;
mod earlier;
mod git;
mod guard_off;
mod interpreters;
mod machine;
mod printing;
#[path = "../../sdk/shell/src/shell_names.rs"]
mod shell_names;
mod sql;
#[cfg(test)]
mod testing;
mod tools;
mod unsaved;
mod worktrees;

use guard_kit::protect::{Position, Protection, Risk, UNSAVED_WORK};
use guard_kit::{Folders, Objection, PausedRules, Rule, Rulebook, Touch, subject, touches_by_command};
use serde::Deserialize;
use wasmhook_sdk::{Event, Grant, Policy, Result, Setup, Verdict};
use wasmhook_shell::{Command, Script};

use deletes::Deletes;
use downloads::Downloads;
use earlier::Earlier;
use git::ProtectedBranches;
use tools::Tools;

const RULES: &[Rule] = &[
    git::DISCARD,
    git::STASH,
    git::HISTORY,
    git::PUSH,
    git::PROTECTED_BRANCH,
    UNSAVED_WORK,
    deletes::RULE,
    disks::RULE,
    sql::RULE,
    downloads::RULE,
    tools::DATA_LOSS,
    tools::INFRASTRUCTURE,
    tools::PUBLISH,
    tools::MACHINE,
    tools::SECRET_PRINT,
    guard_off::RULE,
    guard_off::SETUP,
    guard_kit::UNPARSED,
];

/// Of the commands that could lose work, and of those of the listed tools. The shell library's budget does not cover them.
const MAX_COSTLY_COMMANDS: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShellGuard {
    protected_branches: Vec<String>,
    rules: Rulebook,
    paused_rules: PausedRules,
}

/// What the rules have against a line, in its order.
#[derive(Default)]
struct Findings {
    objections: Vec<Objection>,
    /// What only a look at the repository can settle.
    risks: Vec<Risk>,
}

impl Findings {
    fn is_full(&self) -> bool {
        self.risks.len() > MAX_COSTLY_COMMANDS
    }
}

/// One command of the line.
#[derive(Clone, Copy)]
struct Step<'a> {
    index: usize,
    command: &'a Command,
    touched: &'a [Touch],
}

impl Policy for ShellGuard {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        setup.summary("Stops shell commands that destroy work");
        setup.on("PreToolUse", &["Bash", worktrees::TOOL]);
        setup.needs(Grant::Files);
        if !self.protected_branches.is_empty() {
            setup.needs(Grant::Git);
        }
        if self.rules.protects(git::DISCARD) || self.rules.protects(UNSAVED_WORK) {
            setup.wants(Grant::Git).wants(Grant::Snapshot);
        }
        self.rules.check_names(RULES, &self.paused_rules)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let folders = Folders::locate()?;
        let line = event.shell_command().unwrap_or_default();
        let mut script = wasmhook_shell::parse(&line, &folders.shell_context(event));
        let touches = touches_by_command(&mut script);
        let mut earlier = Earlier::new(&script.commands, &touches);
        let mut findings = self.findings(&script, &touches, &mut earlier, &folders)?;
        if event.is_tool(worktrees::TOOL) {
            findings.objections.extend(worktrees::check(event)?);
        }
        let protection = Protection {
            rules: &self.rules,
            folders: &folders,
            paused: &self.paused_rules,
            timeline: &earlier.timeline,
        };
        Ok(protection.verdict(findings.objections, findings.risks))
    }
}

impl ShellGuard {
    fn findings(
        &self,
        script: &Script,
        touches: &[Vec<Touch>],
        earlier: &mut Earlier<'_>,
        folders: &Folders,
    ) -> Result<Findings> {
        let mut found = Findings::default();
        let mut branches = ProtectedBranches::new(&self.protected_branches);
        let mut downloads = Downloads::default();
        let mut tools = Tools::default();
        let deletes = Deletes::new(folders);
        for (index, (command, touched)) in script.commands.iter().zip(touches).enumerate() {
            let step = Step {
                index,
                command,
                touched,
            };
            if let Some(subcommand) = command.git_subcommand() {
                git::check(step, &subcommand, &self.rules, earlier, &mut found);
                found.objections.extend(branches.check(step, &subcommand)?);
            }
            let targets = deletes.check(step, &mut found.objections)?;
            unsaved::check(step, targets, &self.rules, earlier, &mut found);
            found.objections.extend(disks::check(command, touched));
            found.objections.extend(sql::check(command, folders));
            found.objections.extend(downloads.check(index, command, touched));
            found.objections.extend(tools.check(index, &script.commands));
            found.objections.extend(machine::check(command, touched, folders));
            found.objections.extend(guard_off::check(command));
        }
        found.objections.extend(guard_off::check_variables(script));
        found.objections.extend(Objection::if_unparsed(script));
        if found.is_full() || tools.is_full() {
            let why = format!("more than {MAX_COSTLY_COMMANDS} of its commands could lose something");
            found.objections.push(Objection::unparsed(&why));
        }
        Ok(found)
    }
}

impl Step<'_> {
    fn position(self) -> Position {
        Position {
            index: self.index,
            succeeded: self.command.succeeded.clone(),
        }
    }
}

/// An objection whose message quotes the command. `predicate` goes on: what would be lost, then what to do instead.
fn objection(rule: Rule, command: &Command, predicate: &str) -> Objection {
    Objection {
        rule,
        message: format!("{} {predicate}", subject(command)),
        command: Some(command.to_string().into()),
        path: None,
    }
}

wasmhook_sdk::export!(ShellGuard);
