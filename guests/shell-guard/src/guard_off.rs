//! wasmhook's own commands that lift a guard, or change the guards.

use guard_kit::{Objection, Rule};
use wasmhook_shell::{Command, Script, Word};

use crate::objection;
use crate::tools::launched_by;

pub const RULE: Rule = Rule::denying("guard-off");
pub const SETUP: Rule = Rule::asking("guard-setup");

const MESSAGE: &str = "would switch a guard off, which is for the person to decide. \
    Tell them what was refused, and why you need it.";
const TRUST_MESSAGE: &str = "would give a project's policies the person's trust, or take it away. \
    Ask them to run `wasmhook trust` in their own terminal.";
const SETUP_MESSAGE: &str = "would change the guards and what they are trusted with. That is for the person to decide.";

/// It trusts every project, in any agent that is started with it.
const TRUST_VARIABLE: &str = "WASMHOOK_TRUST";

pub fn check_variables(script: &Script) -> Option<Objection> {
    let is_set = script.assigned.iter().any(|name| name == TRUST_VARIABLE) || script.commands.iter().any(sets_trust);
    is_set.then(|| Objection {
        rule: RULE,
        message: format!(
            "Setting {TRUST_VARIABLE} would trust every project's policies. \
             Ask the person to run `wasmhook trust` in their own terminal."
        ),
        command: Some(format!("{TRUST_VARIABLE}=").into()),
        path: None,
    })
}

/// Whether a program that passes variables on is given this one.
fn sets_trust(command: &Command) -> bool {
    let mut words = command.args().iter().map(Word::text);
    match command.program() {
        "env" | "sudo" | "systemctl" => {
            words.any(|word| word.split_once('=').is_some_and(|(name, _)| name == TRUST_VARIABLE))
        }
        "launchctl" => words.take(2).eq(["setenv", TRUST_VARIABLE]),
        _ => false,
    }
}

pub fn check(command: &Command) -> Option<Objection> {
    // As a dev dependency, it can be started as `yarn wasmhook`.
    if matches!(command.program(), "yarn" | "pnpm" | "bun") {
        return check(&launched_by(command).filter(|tool| tool.program() == "wasmhook")?);
    }
    if command.program() != "wasmhook" {
        return None;
    }
    let options = command.options("", &["dir", "to"]);
    let changes_nothing = options.has("h", "help") || options.has("", "dry-run");
    if changes_nothing {
        return None;
    }
    let (rule, message) = match options.operand(0) {
        "pause" if options.has("", "end") => return None,
        "allow" | "pause" | "uninstall" => (RULE, MESSAGE),
        "trust" => (RULE, TRUST_MESSAGE),
        "add" | "init" => (SETUP, SETUP_MESSAGE),
        // A plain `sync` only fetches what the person has chosen.
        "sync" if options.has("", "update") || options.has("", "to") => (SETUP, SETUP_MESSAGE),
        _ => return None,
    };
    Some(objection(rule, command, message))
}

#[cfg(test)]
mod tests {
    use crate::testing::Outcome::{self, Passed, Stopped};
    use crate::testing::last_command;

    #[track_caller]
    fn check(line: &str, expected: Outcome) {
        let command = last_command(line);
        assert_eq!(Outcome::of(super::check(&command)), expected, "{line}");
    }

    #[test]
    fn only_what_lifts_a_guard_is_stopped() {
        check("wasmhook pause --reason hurry", Stopped);
        check("wasmhook --dir x allow 12ab", Stopped);
        check("~/bin/wasmhook uninstall", Stopped);
        check("wasmhook trust", Stopped);
        check("yarn run wasmhook allow --last", Stopped);
        check("pnpm wasmhook uninstall", Stopped);
        check("pnpm wasmhook doctor", Passed);
        check("wasmhook trust --revoke", Stopped);
        check("wasmhook add rules", Stopped);
        check("wasmhook init --user", Stopped);
        check("wasmhook sync --update", Stopped);
        check("wasmhook sync company --to v11", Stopped);
        check("wasmhook sync --to=v11", Stopped);
        check("wasmhook sync", Passed);
        check("wasmhook sync --update --dry-run", Passed);
        check("wasmhook init --dry-run", Passed);
        check("wasmhook pause --end", Passed);
        check("wasmhook uninstall --dry-run", Passed);
        check("wasmhook allow -h", Passed);
        check("wasmhook doctor", Passed);
        check("other pause", Passed);
    }
}
