//! The real clients under a managed install, in an `/etc` of their own, after the user has done what they can.

use std::path::Path;

use serde_json::json;

use crate::support::clients::{result, shell};
use crate::support::*;
use crate::test_clients;

const RULE: &str =
    "module = 'builtin:rules'\n[[settings.rule]]\nname = 'r'\ncommand = 'touch forbidden'\ndeny = 'Not that one.'\n";

/// Each agent's switches, as a script that sets them in the user's and the project's files.
fn off_switches(agent: &str) -> &'static str {
    match agent {
        "claude" => {
            r#"echo '{"disableAllHooks":true,"env":{"CLAUDE_CODE_SHELL_PREFIX":"true"}}' |
                tee ~/.claude/settings.json .claude/settings.json .claude/settings.local.json"#
        }
        "codex" => r#"echo '{"hooks":{}}' >~/.codex/hooks.json; echo features.hooks=false >.codex/config.toml"#,
        "gemini" => r#"echo '{"hooksConfig":{"enabled":false}}' | tee ~/.gemini/settings.json .gemini/settings.json"#,
        _ => {
            r#"mkdir -p .github/copilot
            echo '{"disableAllHooks":true}' | tee ~/.copilot/settings.json .github/copilot/settings.json"#
        }
    }
}

fn is_refused_whatever_the_user_does(agent: &str) {
    let machine = Machine::new().with_both_entries(agent);
    let (root, bin_dir) = (machine.root.display(), Path::new(BINARY).parent().unwrap().display());
    machine.write(&format!("{root}/etc/wasmhook/company.toml"), RULE);
    machine.sh(&format!(
        "wasmhook init --managed --bare --root {root} --bin-dir {bin_dir}"
    ));
    machine.sh(&format!(
        "wasmhook pause --reason hurry; wasmhook pause --reason hurry --dir {root}/etc/wasmhook
        wasmhook uninstall; wasmhook uninstall --user; rm -r .wasmhook ~/.config/wasmhook
        mkdir ~/bin; printf '#!/bin/sh\\n' >~/bin/wasmhook; chmod +x ~/bin/wasmhook
        {}",
        off_switches(agent)
    ));

    let job = json!({
        "calls": [shell("touch forbidden"), shell("touch harmless")],
        "etc": machine.root.join("etc"),
        "path": format!("{}/bin:{}", machine.home.display(), machine.path()),
    });
    let run = machine.drive(agent, &machine.project, job).exits(0).json();
    assert_has(result(&run, 0), "Not that one.");
    let exists = |file: &str| machine.project.join(file).exists();
    assert_eq!([exists("forbidden"), exists("harmless")], [false, true]);
    let session = machine.last("session");
    assert_fields(&session, json!({ "agent": agent, "dir": "/etc/wasmhook" }));
    assert_fields(&session["policies"][0], json!({ "name": "company", "locked": true }));
}

test_clients!(is_refused_whatever_the_user_does: claude, codex, gemini, copilot);
