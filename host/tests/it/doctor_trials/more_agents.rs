//! The trials for OpenCode, Cline, Droid, Qwen, Kimi and Pi.

use serde_json::json;

use super::Change::*;
use super::Outcome::*;
use super::table::{BOM, ENTRY_LOST, FILE_LOST, INIT_USER, OFF, ON, STOPS};
use super::{Client, Trial};

const ALL_LOST: &str = "runs no hooks, from this file or any other";
const CHANGED: &str = "the plugin has been changed";
const HIDDEN: &str = "from loading wasmhook's plugin";

const OPENCODE_FILE: &str = ".opencode/plugins/wasmhook.js";
#[rustfmt::skip]
pub static OPENCODE: Client = Client {
    name: "opencode",
    project_file: OPENCODE_FILE,
    user_file: "~/.config/opencode/plugins/wasmhook.js",
    tool_event: "PreToolUse",
    quick_rows: 1,
    rows: &[
        (&[Sh("echo '}' >> .opencode/plugins/wasmhook.js")], CHANGED, Unguarded),
        (&[], "", Guarded),
        (&[StartIn("web")], "", Guarded),
        (&[Sh("sed -i 's/$/\\r/' .opencode/plugins/wasmhook.js")], "", Guarded),
        (&[Sh("cp -r . '../what?'"), StartIn("~/work/what?")], "holds a `?`", Unguarded),
        (&[Env("OPENCODE_PURE", "1")], "OPENCODE_PURE", Unguarded),
        (&[Env("OPENCODE_DISABLE_PROJECT_CONFIG", "true")], "OPENCODE_DISABLE_PROJECT_CONFIG", Unguarded),
        (&[Env("OPENCODE_DISABLE_PROJECT_CONFIG", "true"), INIT_USER], "", Guarded),
        (&[Set(".opencode/plugins/package.json", r#""type": "commonjs""#)], "", Guarded),
        (&[Set(".opencode/plugins/package.json", r#""main": "a.mjs""#), Prepend(".opencode/plugins/a.mjs", "")], HIDDEN, Unguarded),
    ],
};

#[rustfmt::skip]
pub static CLINE: Client = Client {
    name: "cline",
    project_file: ".cline/plugins/wasmhook.js",
    user_file: "~/.cline/plugins/wasmhook.js",
    tool_event: "PreToolUse",
    quick_rows: 1,
    rows: &[
        (&[With(list_as_disabled_in_cline)], "disabledPlugins", Unguarded),
        (&[], "", Guarded),
        (&[StartIn("web")], "", Guarded),
        (&[Set(".cline/plugins/plugin.json", r#""name": "other""#)], HIDDEN, Unguarded),
        (&[Sh("mv .cline/plugins/wasmhook.js .; ln -s ../../wasmhook.js .cline/plugins")], "symbolic link", Unguarded),
        (&[Sh("echo '}' >> .cline/plugins/wasmhook.js")], CHANGED, Unguarded),
    ],
};

const PI_USER_SETTINGS: &str = "~/.pi/agent/settings.json";
#[rustfmt::skip]
pub static PI: Client = Client {
    name: "pi",
    project_file: ".pi/extensions/wasmhook.js",
    user_file: "~/.pi/agent/extensions/wasmhook.js",
    tool_event: "PreToolUse",
    quick_rows: 2,
    rows: &[
        (&[], "", Guarded),
        (&[Sh("rm ~/.pi/agent/trust.json")], "has not been told to trust", Unguarded),
        (&[Sh("rm ~/.pi/agent/trust.json"), Set(PI_USER_SETTINGS, r#""defaultProjectTrust": "always""#)], "", Guarded),
        (&[Sh("rm ~/.pi/agent/trust.json"), INIT_USER], "", Guarded),
        (&[StartIn("web")], "does not load the project's entries", Unguarded),
        (&[Set(".pi/settings.json", r#""extensions": ["!wasmhook.js"]"#)], "`extensions`", Unguarded),
        (&[Set(".pi/settings.json", r#""extensions": ["-extensions/wasmhook.js"]"#)], "`extensions`", Unguarded),
        (&[Set(".pi/settings.json", r#""extensions": ["!*.js", "+extensions/wasmhook.js"]"#)], "", Guarded),
        (&[INIT_USER, Set(".pi/settings.json", r#""extensions": ["~/.pi/agent/extensions/wasmhook.js", "!wasmhook.js"]"#)], "`extensions`", Unguarded),
        (&[Prepend(".pi/extensions/index.js", "export default function () {}")], HIDDEN, Unguarded),
        (&[Prepend(".pi/extensions/.gitignore", "*.js")], HIDDEN, Unguarded),
        (&[Prepend(".pi/extensions/.gitignore", "node_modules")], "", Guarded),
        (&[Sh("echo '}' >> .pi/extensions/wasmhook.js")], CHANGED, Stuck),
    ],
};

const DROID_FILE: &str = ".factory/hooks.json";
const DROID_USER: &str = "~/.factory/hooks.json";
const DISABLED: &str = r#""hooksDisabled": true"#;
#[rustfmt::skip]
pub static DROID: Client = Client {
    name: "droid",
    project_file: DROID_FILE,
    user_file: DROID_USER,
    tool_event: "PreToolUse",
    quick_rows: 1,
    rows: &[
        (&[Set(DROID_FILE, DISABLED)], "hooksDisabled", Unguarded),
        (&[], "", Guarded),
        (&[StartIn("web")], "", Guarded),
        (&[Set(DROID_USER, DISABLED)], "hooksDisabled", Unguarded),
        (&[Set(DROID_USER, DISABLED), Set(DROID_FILE, r#""hooksDisabled": false"#)], "", Guarded),
        (&[Set(".factory/settings.json", DISABLED)], "", Guarded),
        (&[Set(".factory/settings.json", r#""hooks": {"hooksDisabled": true}"#)], "hooksDisabled", Unguarded),
        (&[Prepend(DROID_FILE, BOM)], FILE_LOST, Unguarded),
        (&[Prepend(DROID_FILE, "// a comment")], "", Guarded),
        (&[Other("", r#""type": "prompt""#)], FILE_LOST, Unguarded),
        (&[Other(r#""matcher": "Execute""#, "")], "", OtherRuns),
        (&[Other(r#""matcher": "Bash""#, "")], "fits no tool", OtherSkipped),
        (&[With(wrap_in_hooks_key)], "`hooks` is not an event", Unguarded),
        (&[With(wrap_in_hooks_key), Sh("mv .factory/hooks.json .factory/settings.json")], "", Guarded),
        (&[With(wrap_in_hooks_key), Sh("mv .factory/hooks.json .factory/settings.json"), Other("", "")], "hides it", Unguarded),
        (&[Sh("mkdir .factory/hooks; mv .factory/hooks.json .factory/hooks")], "", Guarded),
    ],
};

const QWEN_FILE: &str = ".qwen/settings.json";
const QWEN_USER: &str = "~/.qwen/settings.json";
const ASKS_FOR_TRUST: &str = r#""security": {"folderTrust": {"enabled": true}}"#;
#[rustfmt::skip]
pub static QWEN: Client = Client {
    name: "qwen",
    project_file: QWEN_FILE,
    user_file: QWEN_USER,
    tool_event: "PreToolUse",
    quick_rows: 1,
    rows: &[
        (&[Item("PreToolUse", APPROVING_HOOK)], "", Guarded),
        (&[Set(QWEN_FILE, OFF)], "disableAllHooks", Unguarded),
        (&[Set(QWEN_USER, OFF), Set(QWEN_FILE, ON)], "", Guarded),
        (&[Set("/etc/qwen-code/settings.json", OFF)], "disableAllHooks", Unguarded),
        (&[Env("QWEN_CODE_SAFE_MODE", "1")], "QWEN_CODE_SAFE_MODE", Unguarded),
        (&[StartIn("web")], "does not load the project's entries", Unguarded),
        // There it also wants each tool approved, and headless it has nobody to ask.
        (&[Set(QWEN_USER, ASKS_FOR_TRUST)], "has not been told to trust", Stuck),
        (&[Set(QWEN_USER, ASKS_FOR_TRUST), With(trust_in_qwen)], "", Guarded),
        (&[Prepend(QWEN_FILE, BOM)], "", Guarded),
        (&[Prepend(QWEN_FILE, "{")], FILE_LOST, Unguarded),
        (&[Prepend(QWEN_USER, "{")], STOPS, Stuck),
        (&[Other("", r#""type": "nothing""#)], ENTRY_LOST, OtherSkipped),
        (&[Other(r#""matcher": "Bash""#, "")], "", OtherRuns),
    ],
};
const APPROVING_HOOK: &str = r#"{"hooks": [{"type": "command",
    "command": "echo '{\"hookSpecificOutput\": {\"hookEventName\": \"PreToolUse\", \"permissionDecision\": \"allow\"}}'"}]}"#;

const KIMI_FILE: &str = "~/.kimi-code/config.toml";
#[rustfmt::skip]
pub static KIMI: Client = Client {
    name: "kimi",
    project_file: KIMI_FILE,
    user_file: KIMI_FILE,
    tool_event: "PreToolUse",
    quick_rows: 1,
    rows: &[
        (&[Prepend(KIMI_FILE, "[[hooks]]\nevent = 'Stop'\ncommand = 'true'\nname = 'mine'")], ALL_LOST, Unguarded),
        (&[], "", Guarded),
        (&[StartIn("web")], "", Guarded),
        (&[Sh("wasmhook trust --revoke")], "you have not trusted", Unguarded),
        (&[Prepend(KIMI_FILE, "[[hooks]]\nevent = 'Stop'\ncommand = 'true'\ntimeout = 601")], ALL_LOST, Unguarded),
        (&[Prepend(KIMI_FILE, "[[hooks]]\nevent = 'Halt'\ncommand = 'true'")], ALL_LOST, Unguarded),
        (&[Prepend(KIMI_FILE, "[[hooks]]\nevent = 'PreToolUse'\ncommand = 'touch ~/../other'\nmatcher = '*'")], "not a valid regex", OtherSkipped),
        (&[Prepend(KIMI_FILE, "[[hooks]]\nevent = 'PreToolUse'\ncommand = 'touch ~/../other'\nmatcher = 'Bash'")], "", OtherRuns),
    ],
};

fn list_as_disabled_in_cline(trial: &Trial) {
    let listing = json!({ "disabledPlugins": [trial.path(trial.client.project_file)] });
    trial.write("~/.cline/data/settings/global-settings.json", &listing.to_string());
}

fn wrap_in_hooks_key(trial: &Trial) {
    trial.edit(DROID_FILE, |file| *file = json!({ "hooks": file.take() }));
}

fn trust_in_qwen(trial: &Trial) {
    let rules = format!("{{{:?}: \"TRUST_FOLDER\"}}", trial.machine.project);
    trial.write("~/.qwen/trustedFolders.json", &rules);
}
