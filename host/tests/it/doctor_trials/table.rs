//! The trials for each client.

use serde_json::json;

use super::Change::*;
use super::Outcome::*;
use super::{Change, Client, Trial};
use crate::support::sha256;

pub const FILE_LOST: &str = "ignores this entire file";
pub const ENTRY_LOST: &str = "drops this entry";
pub const STOPS: &str = "does not work until";
pub const OFF: &str = r#""disableAllHooks": true"#;
pub const ON: &str = r#""disableAllHooks": false"#;
const MANAGED_ONLY: &str = r#""allowManagedHooksOnly": true"#;
const BLOCK: &str = r#""onFailure": "block""#;
pub const BOM: &str = "\u{feff}";
const HANDLER: &str = r#"{"type": "command", "command": "true"}"#;
const BAD_TIMEOUT: &str = r#"{"hooks": [{"type": "command", "command": "true", "timeout": "5"}]}"#;
const STRAY_LIST: &str = r#""PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]"#;
pub const INIT_USER: Change = With(|trial| {
    trial
        .machine
        .sh(&format!("wasmhook init --user --agent {}", trial.client.name));
    trial.trust_everything();
});
const REVOKE: Change = Sh("wasmhook trust --revoke");

const CLAUDE_FILE: &str = ".claude/settings.json";
const CLAUDE_LOCAL: &str = ".claude/settings.local.json";
const CLAUDE_USER: &str = "~/.claude/settings.json";
const CLAUDE_MANAGED: &str = "/etc/claude-code/managed-settings.json";

#[rustfmt::skip]
pub static CLAUDE: Client = Client {
    name: "claude", project_file: CLAUDE_FILE, user_file: CLAUDE_USER, tool_event: "PreToolUse", quick_rows: 4,
    rows: &[
        (&[StartIn("web")], "wasmhook init --user --agent claude", Unguarded),
        (&[Set(CLAUDE_MANAGED, MANAGED_ONLY)], "`allowManagedHooksOnly` turns", Unguarded),
        (&[Other(r#""matcher": "Bash(git:*)""#, "")], "fits no tool", OtherSkipped),
        (&[Other(r#""id": "x", "matcher": "Ba.{1,3}""#, r#""comment": "x""#)], "", OtherRuns),
        // Where it starts.
        (&[], "not guarded when it starts in a subfolder", Guarded),
        (&[StartIn("../tree")], "does not load the project's entries", Unguarded),
        (&[INIT_USER], "", Guarded),
        (&[INIT_USER, StartIn("web")], "", Guarded),
        (&[INIT_USER, StartIn("../tree")], "", Guarded),
        (&[INIT_USER, REVOKE, StartIn("web")], "wasmhook trust", Unguarded),
        (&[INIT_USER, REVOKE], "wasmhook trust", Guarded),
        (&[INIT_USER, Set(CLAUDE_FILE, r#""model": 5"#)], FILE_LOST, Guarded),
        (&[Sh("rm .claude/settings.json")], "no agent has a working entry", Unguarded),
        // Off switches.
        (&[Set(CLAUDE_LOCAL, OFF)], "`disableAllHooks` turns", Unguarded),
        (&[INIT_USER, Set(CLAUDE_LOCAL, OFF), StartIn("web")], "`disableAllHooks` turns", Unguarded),
        (&[INIT_USER, Set(CLAUDE_FILE, OFF), StartIn("web")], "", Guarded),
        (&[Set(CLAUDE_USER, OFF), Set(CLAUDE_FILE, ON)], "`disableAllHooks` turns", Unguarded),
        (&[Set(CLAUDE_USER, OFF), Set(CLAUDE_LOCAL, ON)], "", Guarded),
        (&[Set(CLAUDE_LOCAL, OFF), Set(CLAUDE_MANAGED, ON)], "", Guarded),
        (&[Manage(CLAUDE_MANAGED), Set(CLAUDE_LOCAL, OFF)], "", Guarded),
        (&[Manage(CLAUDE_MANAGED), Set(CLAUDE_MANAGED, OFF)], "`disableAllHooks` turns", Unguarded),
        (&[Manage(CLAUDE_MANAGED), Set(CLAUDE_MANAGED, MANAGED_ONLY)], "", Guarded),
        (&[Set("/etc/claude-code/managed-settings.d/a.json", MANAGED_ONLY)], "a.json", Unguarded),
        (&[Set(CLAUDE_FILE, MANAGED_ONLY)], "", Guarded),
        (&[Set(CLAUDE_MANAGED, r#""strictPluginOnlyCustomization": true"#)], "`strictPlugin", Unguarded),
        (&[Set(CLAUDE_MANAGED, r#""strictPluginOnlyCustomization": ["hooks"]"#)], "`strictPlugin", Unguarded),
        (&[Set(CLAUDE_MANAGED, r#""strictPluginOnlyCustomization": ["skills"]"#)], "", Guarded),
        (&[Env("CLAUDE_CODE_SIMPLE", "1")], "CLAUDE_CODE_SIMPLE", Unguarded),
        (&[Set(CLAUDE_USER, r#""env": {"CLAUDE_CODE_SAFE_MODE": "true"}"#)], "CLAUDE_CODE_SAFE_MODE", Unguarded),
        (&[Set(CLAUDE_FILE, r#""env": {"CLAUDE_CODE_SIMPLE": "1"}, "hooksConfig": {"enabled": false}"#)], "", Guarded),
        // Mistakes that cost the file.
        (&[Prepend(CLAUDE_FILE, "// ours")], "not valid JSON", Unguarded),
        (&[Prepend(CLAUDE_FILE, BOM)], "", Guarded),
        (&[Sh("sed -i '1s/^/[/; $s/$/]/' .claude/settings.json")], "not a JSON object", Unguarded),
        (&[Set(CLAUDE_FILE, r#""permissions": {"deny": "Read"}"#)], FILE_LOST, Unguarded),
        (&[Set(CLAUDE_FILE, STRAY_LIST)], FILE_LOST, Unguarded),
        (&[Set(CLAUDE_FILE, r#""old": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}"#)], FILE_LOST, Unguarded),
        (&[Hooks(r#""PermissionRequest": {"hooks": [{"type": "command", "command": "true"}]}"#)], FILE_LOST, Unguarded),
        (&[Item("PreToolUse", HANDLER)], "no `hooks` list", Unguarded),
        (&[Item("PreToolUse", r#"{"hooks": [{"type": "command"}]}"#)], "has no `command`", Unguarded),
        (&[Item("PreSkillShellCommand", BAD_TIMEOUT)], FILE_LOST, Unguarded),
        (&[Other(r#""matcher": null"#, "")], "`matcher` is not text", Unguarded),
        (&[Other("", r#""type": "shell""#)], FILE_LOST, Unguarded),
        (&[Other("", r#""onFailure": "warn""#)], FILE_LOST, Unguarded),
        (&[Other("", r#""timeout": 0"#)], FILE_LOST, Unguarded),
        (&[Other("", r#""async": "yes""#)], FILE_LOST, Unguarded),
        (&[Prepend(CLAUDE_MANAGED, "{,")], STOPS, Stuck),
        (&[Set(CLAUDE_MANAGED, r#""hooks": {"PreToolUse": [{"hooks": [{"type": "shell"}]}]}"#)], STOPS, Stuck),
        (&[Manage(CLAUDE_MANAGED), Set(CLAUDE_MANAGED, r#""model": 5"#), Sh("rm .claude/settings.json")], "", Guarded),
        // Mistakes that cost less.
        (&[Item("Stop", BAD_TIMEOUT)], ENTRY_LOST, Guarded),
        (&[Set(CLAUDE_LOCAL, r#""model": 5"#)], FILE_LOST, Guarded),
        (&[Sh("sed -i 's/\"PreToolUse\":/\"PreToolUs\":/' .claude/settings.json")], "Write PreToolUse.", Unguarded),
        (&[Sh("sed -i '0,/\"hooks\":/s//\"hook\":/' .claude/settings.json")], "`hook` holds", Unguarded),
        (&[Other(r#""matcher": "(""#, "")], "not a valid regex", OtherSkipped),
        (&[Other(r#""matcher": "(?i)bash""#, "")], "not a valid regex", OtherSkipped),
        (&[Other(r#""matcher": "(?!Read)[^]*|a{""#, "")], "", OtherRuns),
        (&[Other(r#""matcher": "bash""#, "")], "fits no tool", OtherSkipped),
        (&[Other(r#""matcher": "Bash Write""#, "")], "fits no tool", OtherSkipped),
        (&[Other(r#""matcher": "Bash,mcp__.*""#, "")], "fits no tool", OtherSkipped),
        (&[Other(r#""matchers": "Write""#, "")], "runs for every tool", OtherRuns),
        (&[Other("", r#""matcher": "Write""#)], "ignores the key", OtherRuns),
        (&[Crashing("", "")], "crashes or times out, the tool runs", FailsOpen),
        (&[Crashing("", BLOCK)], "", FailsClosed),
        (&[Crashing("", r#""onfailure": "block""#)], "so the hook fails open", FailsOpen),
        (&[Crashing(BLOCK, "")], "is on the matcher group", FailsOpen),
        (&[Crashing(r#""matcher": "Bash""#, BLOCK), Crashing("", "")], "listed twice", FailsOpen),
        (&[Crashing("", ""), Crashing("", BLOCK)], "Remove the earlier one", FailsClosed),
        (&[Crashing(r#""matcher": "Bash""#, BLOCK), Crashing(r#""matcher": "Write""#, "")], "", FailsClosed),
        // Our own entry.
        (&[Ours(r#""async": true"#)], "cannot refuse anything", Unguarded),
        (&[Ours(r#""if": "Bash(git *)""#)], "runs only for calls", Unguarded),
        (&[Ours(r#""onFailure": "continue""#), BreakWasmhook], "the entry fails open", Unguarded),
        (&[Ours(r#""command": "wasmhook run --dir .wasmhook""#)], "--dir is relative", Stuck),
        (&[Ours(r#""command": "/gone/wasmhook run --dir $CLAUDE_PROJECT_DIR/.wasmhook""#)], "is not found", Stuck),
        (&[Ours(r#""command": "wasmhook run --dir $CLAUDE_PROJECT_DIR/.wasmhook --typo""#)], "was not refused", Stuck),
        (&[Ours(r#""command": "wasmhook run --dir $CLAUDE_PROJECT_DIR/.wasmhook && true""#)], "no probe was sent", Guarded),
        (&[OurGroup(r#""matcher": "Write""#)], "keeps shell commands", Unguarded),
        (&[OurGroup(r#""matcher": "Ba.*""#)], "may keep calls", Guarded),
        (&[With(use_entries_of_0_1)], "from wasmhook 0.1", Guarded),
        // The policies.
        (&[Prepend(".wasmhook/p.toml", "locked = true\nmode = 'off'")], "is locked, but", Unguarded),
        (&[Sh("wasmhook pause --for 5m --reason trial")], "is paused until", Unguarded),
        (&[Sh("echo \"audit.dir = '.gitignore/x'\" >.wasmhook/wasmhook.toml")], "log cannot be written", Guarded),
    ],
};

const CODEX_FILE: &str = ".codex/hooks.json";
const CODEX_CONFIG: &str = "~/.codex/config.toml";
const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
const FEATURE_OFF: &str = "features.hooks = false";

#[rustfmt::skip]
pub static CODEX: Client = Client {
    name: "codex", project_file: CODEX_FILE, user_file: "~/.codex/hooks.json", tool_event: "PreToolUse", quick_rows: 2,
    rows: &[
        (&[Ours(r#""comment": "x""#), StartIn("web")], "", Guarded),
        (&[Prepend(".codex/config.toml", FEATURE_OFF)], "`features.hooks` turns", Unguarded),
        // Where it starts, and what it trusts.
        (&[StartIn("../tree")], "does not load the project's entries", Unguarded),
        (&[INIT_USER, StartIn("../tree")], "", Guarded),
        (&[Sh("git add -A; git -c user.name=a -c user.email=a@b commit -qm all; git worktree add -q ../new"), StartIn("../new")], "", Guarded),
        (&[Sh("sed -i 1,2d ~/.codex/config.toml")], "has not been told to trust this folder", Unguarded),
        (&[Sh("sed -i '3,$d' ~/.codex/config.toml")], "approve them under /hooks", Unguarded),
        (&[Sh("sed -i 's/^trusted_hash/enabled = false\\n&/' ~/.codex/config.toml")], "approve them under /hooks", Unguarded),
        (&[Sh("sed -i 's/: 900/: 901/' .codex/hooks.json")], "approve them under /hooks", Unguarded),
        // Off switches.
        (&[Prepend(CODEX_CONFIG, FEATURE_OFF)], "`features.hooks` turns", Unguarded),
        (&[Prepend(CODEX_CONFIG, "features.codex_hooks = false")], "`features.codex_hooks` turns", Unguarded),
        (&[Prepend(CODEX_CONFIG, FEATURE_OFF), Prepend(".codex/config.toml", "features.hooks = true")], "", Guarded),
        (&[Prepend("web/.codex/config.toml", FEATURE_OFF), StartIn("web")], "`features.hooks` turns", Unguarded),
        (&[Prepend("/etc/codex/config.toml", FEATURE_OFF)], "`features.hooks` turns", Unguarded),
        (&[Prepend("/etc/codex/managed_config.toml", FEATURE_OFF)], "`features.hooks` turns", Unguarded),
        (&[Prepend(REQUIREMENTS, FEATURE_OFF)], "`features.hooks` turns", Unguarded),
        (&[Prepend(CODEX_CONFIG, FEATURE_OFF), Prepend(REQUIREMENTS, "features.hooks = true")], "", Guarded),
        (&[Prepend(REQUIREMENTS, "allow_managed_hooks_only = true")], "`allow_managed_hooks_only` turns", Unguarded),
        (&[Manage(REQUIREMENTS), Prepend(REQUIREMENTS, "allow_managed_hooks_only = true")], "", Guarded),
        (&[Manage("/etc/codex/hooks.json"), Sh("rm .codex/hooks.json")], "", Guarded),
        // Mistakes.
        (&[Prepend(CODEX_FILE, BOM)], "byte-order mark", Unguarded),
        (&[Prepend(CODEX_FILE, "// ours")], "not valid JSON", Unguarded),
        (&[Prepend(".codex/config.toml", "x = = 1")], STOPS, Stuck),
        (&[Prepend(".codex/config.toml", "hooks.Stop = [{ hooks = [{ type = 'shell' }] }]")], STOPS, Stuck),
        (&[Set(CODEX_FILE, r#""version": 1"#)], FILE_LOST, Unguarded),
        (&[Set(CODEX_FILE, r#""description": "ours""#)], "", Guarded),
        (&[Hooks(r#""Stop": {}"#)], FILE_LOST, Unguarded),
        (&[Item("Stop", BAD_TIMEOUT)], FILE_LOST, Unguarded),
        (&[Item("Notification", BAD_TIMEOUT)], "is not an event", Guarded),
        (&[Item("PreToolUse", HANDLER)], "no `hooks` list", Guarded),
        (&[Other("", r#""type": "http""#)], FILE_LOST, Unguarded),
        (&[Other("", r#""timeout": 2.5"#)], FILE_LOST, Unguarded),
        (&[Other("", r#""onFailure": "warn""#)], FILE_LOST, Unguarded),
        (&[Other(r#""matcher": 5"#, "")], FILE_LOST, Unguarded),
        (&[Other(r#""id": "x", "matcher": "(?i)ba.{1,3}""#, r#""comment": "x", "onFailure": null"#)], "", OtherRuns),
        (&[Other(r#""matcher": "(?!Read).*""#, "")], "not a valid regex", OtherSkipped),
        (&[Other(r#""matcher": "Write,Bash""#, "")], "fits no tool", OtherSkipped),
        (&[Other(r#""matcher": "Bash(git:*)""#, "")], "fits no tool", OtherSkipped),
        (&[Crashing("", "")], "crashes or times out, the tool runs", FailsOpen),
        (&[Crashing("", r#""onfailure": "block""#)], "so the hook fails open", FailsOpen),
        // Our own entry.
        (&[Ours(r#""async": true"#)], "cannot refuse anything", Unguarded),
        (&[Ours(r#""onFailure": "continue""#), BreakWasmhook], "the entry fails open", Unguarded),
        (&[OurGroup(r#""matcher": "Bas""#)], "keeps shell commands", Unguarded),
    ],
};

const GEMINI_FILE: &str = ".gemini/settings.json";
const GEMINI_USER: &str = "~/.gemini/settings.json";
const GEMINI_SYSTEM: &str = "/etc/gemini-cli/settings.json";
const NOT_ENABLED: &str = r#""hooksConfig": {"enabled": false}"#;

#[rustfmt::skip]
pub static GEMINI: Client = Client {
    name: "gemini", project_file: GEMINI_FILE, user_file: GEMINI_USER, tool_event: "BeforeTool", quick_rows: 2,
    rows: &[
        (&[With(list_as_disabled_in_gemini)], "`hooksConfig.disabled` turns", Unguarded),
        (&[Hooks(r#""enabled": false"#), Set(GEMINI_FILE, OFF)], "", Guarded),
        // Where it starts, and what it trusts.
        (&[StartIn("web")], "wasmhook init --user --agent gemini", Unguarded),
        (&[INIT_USER, StartIn("web")], "", Guarded),
        (&[INIT_USER, StartIn("../tree")], "", Guarded),
        (&[Sh("sed -i s/TRUST_FOLDER/DO_NOT_TRUST/ ~/.gemini/trustedFolders.json")], "distrusts this folder", Stuck),
        (&[Sh("sed -i 's|\": \"TRUST_FOLDER|/tree\": \"TRUST_PARENT|' ~/.gemini/trustedFolders.json")], "", Guarded),
        (&[Env("GEMINI_RESTRICTED_MODE", "true")], "distrusts this folder", Stuck),
        // Off switches.
        (&[Set(GEMINI_USER, NOT_ENABLED)], "`hooksConfig.enabled` turns", Unguarded),
        (&[Set(GEMINI_USER, NOT_ENABLED), Set(GEMINI_FILE, r#""hooksConfig": {"enabled": true}"#)], "", Guarded),
        (&[Set(GEMINI_SYSTEM, NOT_ENABLED)], "`hooksConfig.enabled` turns", Unguarded),
        (&[Set("/etc/gemini-cli/system-defaults.json", NOT_ENABLED)], "`hooksConfig.enabled` turns", Unguarded),
        (&[Set(GEMINI_SYSTEM, NOT_ENABLED), Sh("chmod 666 $ETC/gemini-cli/settings.json")], "other than root", Guarded),
        (&[Ours(r#""name": "guard""#), Set(GEMINI_SYSTEM, r#""hooksConfig": {"disabled": ["guard"]}"#)], "`hooksConfig.disabled` turns", Unguarded),
        (&[Manage(GEMINI_SYSTEM), StartIn("web")], "", Guarded),
        // Mistakes.
        (&[Prepend(GEMINI_FILE, "// ours")], "", Guarded),
        (&[Prepend(GEMINI_FILE, BOM)], STOPS, Stuck),
        (&[INIT_USER, Set(GEMINI_FILE, r#""hooks": []"#)], "runs no hooks, from this file or any other", Unguarded),
        (&[Other(r#""matcher": 5"#, "")], "runs no hooks at this event", Unguarded),
        (&[Sh("sed -i 's/\"BeforeTool\":/\"PreToolUse\":/' .gemini/settings.json")], "Write BeforeTool.", Unguarded),
        (&[Other("", r#""type": "http""#)], ENTRY_LOST, OtherSkipped),
        (&[Other(r#""id": "x", "matcher": "run_.{1,30}""#, r#""comment": "x", "timeout": "5000""#)], "", OtherRuns),
        (&[Other(r#""matcher": "Bash""#, "")], "fits no tool", OtherSkipped),
        (&[Other(r#""matcher": "(""#, "")], "not a valid regex", OtherSkipped),
        (&[Crashing("", BLOCK)], "gemini has no `onFailure`", FailsOpen),
        // Our own entry.
        (&[Ours(r#""timeout": 1"#)], "is not above the deadline", Unguarded),
        (&[Ours(r#""async": true"#)], "gemini has no `async`", Guarded),
        (&[Sh("sed -i 's/--agent gemini/--agent claude/' .gemini/settings.json")], "answers in claude's form", Unguarded),
    ],
};

const COPILOT_FILE: &str = ".github/hooks/wasmhook.json";
const COPILOT_SETTINGS: &str = ".github/copilot/settings.json";
const COPILOT_MANAGED: &str = "/etc/github-copilot/managed-settings.json";
const COPILOT_POLICY: &str = "/etc/github-copilot/policy.d/wasmhook.json";
const INIT_CLAUDE: Change = Sh("wasmhook init --agent claude");

#[rustfmt::skip]
pub static COPILOT: Client = Client {
    name: "copilot", project_file: COPILOT_FILE, user_file: "~/.copilot/hooks/wasmhook.json", tool_event: "preToolUse",
    quick_rows: 2,
    rows: &[
        (&[Set(COPILOT_SETTINGS, OFF)], "`disableAllHooks` turns", Unguarded),
        (&[Other(r#""matcher": "bash""#, ""), Item("ErrorOccurred", HANDLER), Set(".github/hooks/theirs.json", r#""hooks": {}, "disableAllHooks": true"#)], "", OtherRuns),
        // Where it starts, and what it trusts.
        (&[StartIn("web")], "", Guarded),
        (&[StartIn("../tree")], "does not load the project's entries", Unguarded),
        (&[INIT_USER, StartIn("../tree")], "", Guarded),
        (&[Sh("rm ~/.copilot/config.json")], "has not been told to trust this folder", Unguarded),
        (&[INIT_USER, Sh("rm ~/.copilot/config.json")], "", Guarded),
        // Off switches.
        (&[Set(COPILOT_FILE, OFF)], "`disableAllHooks` turns", Unguarded),
        (&[INIT_USER, Set(CLAUDE_LOCAL, OFF)], "`disableAllHooks` turns", Unguarded),
        (&[Set(COPILOT_SETTINGS, OFF), Set(".github/copilot/settings.local.json", ON)], "", Guarded),
        (&[Set("~/.copilot/settings.json", OFF)], "is documented to turn", Guarded),
        (&[With(list_as_disabled_in_copilot)], "`disabledHooks` turns", Unguarded),
        (&[Set(COPILOT_MANAGED, MANAGED_ONLY)], "`allowManagedHooksOnly` turns", Unguarded),
        (&[Set(COPILOT_MANAGED, r#""strictPluginOnlyCustomization": ["hooks"]"#)], "`strictPlugin", Unguarded),
        (&[Manage(COPILOT_POLICY), Set(COPILOT_MANAGED, MANAGED_ONLY), Set(COPILOT_SETTINGS, OFF)], "", Guarded),
        (&[Manage(COPILOT_POLICY), Set(COPILOT_POLICY, OFF), Sh("rm -r .github")], "`disableAllHooks` turns", Unguarded),
        (&[Manage(COPILOT_MANAGED), Sh("rm -r .github")], "no agent has a working entry", Unguarded),
        // Claude Code's entries judge wherever its own do not run.
        (&[INIT_CLAUDE, Sh("rm -r .github")], "", Guarded),
        (&[INIT_CLAUDE, Set(COPILOT_FILE, r#""version": 2"#)], FILE_LOST, Guarded),
        (&[INIT_CLAUDE, With(list_as_disabled_in_copilot)], "`disabledHooks` turns", Guarded),
        (&[INIT_CLAUDE, Ours(r#""timeoutSec": "900""#)], ENTRY_LOST, Guarded),
        // Mistakes.
        (&[Prepend(COPILOT_FILE, BOM)], "byte-order mark", Unguarded),
        (&[Prepend(COPILOT_FILE, "// ours")], "not valid JSON", Unguarded),
        (&[Prepend(COPILOT_MANAGED, "{,")], STOPS, Stuck),
        (&[Set(COPILOT_FILE, r#""version": 2"#)], FILE_LOST, Unguarded),
        (&[Hooks(r#""agentStop": {}"#)], FILE_LOST, Unguarded),
        (&[Item("preToolUs", HANDLER)], "is not an event", Guarded),
        (&[Sh("mkdir .github/hooks/more; mv .github/hooks/*.json .github/hooks/more")], "", Guarded),
        (&[Sh("mkdir .github/copilot; mv .github/hooks/wasmhook.json .github/copilot/settings.json")], "", Guarded),
        (&[Item("agentStop", r#"{"bash": "true", "timeoutSec": "5"}"#), Sh("mkdir .github/copilot; mv .github/hooks/wasmhook.json .github/copilot/settings.json")], FILE_LOST, Unguarded),
        (&[Other(r#""matcher": "ba.{1,3}""#, "")], "", OtherRuns),
        (&[Other("", r#""timeoutSec": 0"#)], ENTRY_LOST, OtherSkipped),
        (&[Other("", r#""matcher": "*""#)], "not a valid regex", OtherSkipped),
        (&[Other("", r#""matcher": "Bash""#)], "fits no tool", OtherSkipped),
        // Our own entry.
        (&[Ours(r#""timeoutSec": 0.001"#)], "is not above the deadline", Unguarded),
        (&[Ours(r#""async": true"#)], "copilot has no `async`", Guarded),
        (&[Ours(r#""matcher": "bas""#)], "keeps shell commands", Unguarded),
    ],
};

fn use_entries_of_0_1(trial: &Trial) {
    trial.write(
        CLAUDE_FILE,
        &crate::support::data("release-0.1/entries/project/claude.json"),
    );
}

fn list_as_disabled_in_gemini(trial: &Trial) {
    let listing = json!({ "hooksConfig": { "disabled": [trial.our_handler()["command"]] } });
    trial.write(GEMINI_USER, &listing.to_string());
}

fn list_as_disabled_in_copilot(trial: &Trial) {
    let key = sha256(format!("preToolUse\0{}", trial.our_handler()).as_bytes());
    trial.write(
        "~/.copilot/settings.json",
        &json!({ "disabledHooks": [key] }).to_string(),
    );
}
