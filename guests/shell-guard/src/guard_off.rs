//! wasmhook's own commands that lift a guard.

use guard_kit::{Objection, Rule};
use wasmhook_shell::Command;

use crate::objection;

pub const RULE: Rule = Rule::denying("guard-off");

const MESSAGE: &str = "would switch a guard off, which is for the person to decide. \
    Tell them what was refused, and why you need it.";

pub fn check(command: &Command) -> Option<Objection> {
    if command.program() != "wasmhook" {
        return None;
    }
    let options = command.options("", &["dir"]);
    let lifts_a_guard = matches!(options.operand(0), "allow" | "pause" | "uninstall");
    let is_harmless = options.has("h", "help") || options.has("", "end") || options.has("", "dry-run");
    (lifts_a_guard && !is_harmless).then(|| objection(RULE, command, MESSAGE))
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
        check("wasmhook pause --end", Passed);
        check("wasmhook uninstall --dry-run", Passed);
        check("wasmhook allow -h", Passed);
        check("wasmhook doctor", Passed);
        check("other pause", Passed);
    }
}
