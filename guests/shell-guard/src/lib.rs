//! Stops shell commands that destroy work by accident.

mod deletes;
mod disks;
mod downloads;
mod git;
mod sql;

use guard_kit::{Folders, Objection, Rule, Rulebook, among, quoted, touches};
use serde::Deserialize;
use wasmhook_sdk::{Event, Grant, Policy, Result, Setup, Verdict};
use wasmhook_shell::Command;

static UNPARSED: Rule = Rule {
    name: "unparsed",
    asks: true,
};
static GUARD_OFF: Rule = Rule {
    name: "guard-off",
    asks: false,
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShellGuard {
    protected_branches: Vec<String>,
    rules: Rulebook,
}

impl Policy for ShellGuard {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        setup
            .summary("Stops shell commands that destroy work")
            .on("PreToolUse", &["Bash"])
            .needs(Grant::Files);
        if !self.protected_branches.is_empty() {
            setup.needs(Grant::Git);
        }
        let others = [
            &deletes::RULE,
            &disks::RULE,
            &sql::RULE,
            &downloads::RULE,
            &GUARD_OFF,
            &UNPARSED,
        ];
        self.rules.check(&[&git::RULES[..], &others].concat())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let folders = Folders::locate()?;
        let script = wasmhook_shell::parse(&event.shell_command().unwrap_or_default(), &folders.context(event));
        let mut objections = Vec::new();
        let (mut branches, mut downloads) = (
            git::Branches::new(&self.protected_branches),
            downloads::Downloads::default(),
        );
        for (index, command) in script.commands.iter().enumerate() {
            let touched = touches(command);
            if let Some(git) = command.git_subcommand() {
                objections.extend(
                    git::check(&git, command)
                        .into_iter()
                        .chain(branches.check(&git, command)?),
                );
            }
            for touch in &touched {
                objections.extend(deletes::check(command, touch, &folders)?);
            }
            let others = [
                disks::check(command, &touched),
                sql::check(command),
                downloads.check(index, command, &touched),
                guard_off(command),
            ];
            objections.extend(others.into_iter().flatten());
        }
        objections.extend(guard_kit::unparsed(&script).map(|message| Objection {
            rule: &UNPARSED,
            message,
            command: None,
            path: None,
        }));
        Ok(self.rules.verdict(&objections, &folders))
    }
}

/// `rest` goes on from the quoted command: what would be lost, then what to do instead.
fn object(rule: &'static Rule, command: &Command, rest: &str) -> Objection {
    let shown = if command.words.is_empty() {
        "This redirection".into()
    } else {
        quoted(command)
    };
    Objection {
        rule,
        message: format!("{shown} {rest}"),
        command: Some(command.to_string()),
        path: None,
    }
}

fn guard_off(command: &Command) -> Option<Objection> {
    let options = (command.program() == "wasmhook").then(|| command.options("", &["dir"]))?;
    let lifts = among("allow pause uninstall", options.operand(0))
        && !["help", "end", "dry-run"].iter().any(|long| options.has("h", long));
    lifts.then(|| object(&GUARD_OFF, command, "would switch a guard off, which is for the person to decide. Tell them what was refused, and why you need it."))
}

wasmhook_sdk::export!(ShellGuard);
