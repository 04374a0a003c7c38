//! What switches an agent's hooks off, other than a change to one of the guarded files.

use guard_kit::{below_in_any_case, short_form, wildcard_matches};
use wasmhook_shell::{Command, Word};

use crate::protected::{AGENT_COMMANDS, AGENT_SETTINGS};

const OWN_SETTINGS: &[&str] = &["WASMHOOK_TRUST", "WASMHOOK_DIR"];
const PACKAGE_MANAGERS: &[&str] = &[
    "npm", "pnpm", "yarn", "bun", "pip", "pip3", "pipx", "uv", "poetry", "cargo",
];
const REMOVING_VERBS: &[&str] = &["uninstall", "remove", "rm", "un"];

/// Whether the command removes wasmhook, has an agent turn its hooks off, or starts one without them.
pub fn is_thrown_by(command: &Command) -> bool {
    let program = command.program();
    if PACKAGE_MANAGERS.contains(&program) {
        return removes_wasmhook(command);
    }
    let line = || command.to_string().replacen(command.written_program(), program, 1);
    AGENT_COMMANDS.iter().any(|pattern| {
        // The length of the program's name rules out most patterns, for much less fuel.
        pattern.as_bytes().get(program.len()) == Some(&b' ')
            && pattern.starts_with(program)
            && wildcard_matches(pattern, &line())
    })
}

fn removes_wasmhook(command: &Command) -> bool {
    let words = command.args().iter().map(Word::text);
    let mut after_verb = words.skip_while(|word| !REMOVING_VERBS.contains(word));
    after_verb.any(|word| word == "wasmhook" || word.starts_with("@wasmhook/"))
}

/// The variable or key that a write would set, if the file is one that such things are read from.
pub fn setting_in(path: &str, new_text: &str) -> Option<&'static str> {
    // A copy or a move has no text.
    if new_text.is_empty() || !holds_settings(path) {
        return None;
    }
    let mut settings = OWN_SETTINGS.iter().chain(AGENT_SETTINGS).copied();
    settings.find(|name| new_text.contains(name))
}

/// A shell's start-up file, a `.env` file or an editor's settings. Documents and source code may name a setting freely.
fn holds_settings(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let is_in_etc = below_in_any_case(short_form(path), "/etc").is_some();
    let endings = [".env", ".fish", "settings.json", ".code-workspace"];
    name.starts_with('.') || is_in_etc || endings.iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_counts_only_where_it_takes_effect() {
        for (path, counts) in [
            ("/home/dev/.zshrc", true),
            ("/home/dev/.config/fish/config.fish", true),
            ("/shop/.env.local", true),
            ("/etc/profile.d/a.sh", true),
            ("/private/etc/zshrc", true),
            ("/shop/.vscode/Settings.json", true),
            ("/shop/README.md", false),
            ("/shop/.github/workflows/ci.yml", false),
        ] {
            assert_eq!(setting_in(path, "export WASMHOOK_TRUST=1").is_some(), counts, "{path}");
            assert_eq!(setting_in(path, "export EDITOR=vi"), None, "{path}");
        }
    }
}
