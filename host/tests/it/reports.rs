//! Faults that other hook tools have had. The rest are in `policies/tests`, and with their subjects here.

use serde_json::json;

use crate::support::*;

#[test]
fn a_patch_gives_all_its_files_and_is_not_read_as_shell() {
    let machine = Machine::new();
    let patch = |body: &str| {
        with(
            tool("apply_patch", json!({ "command": format!("*** Begin Patch\n{body}") })),
            json!({ "turn_id": "1", "cwd": "/w" }),
        )
    };
    let body = "*** Update File: docs/tls.md\n*** Move to: docs/../tls.md\n@@\n-a\n+git reset --hard\n*** Add File: certs/site.key\n+k\n*** End Patch";
    machine
        .probe("p", "tools = ['Write']", "'echo'")
        .run(&patch(body))
        .is_silent();
    let file = |path, access, text: Option<&str>| json!({ "path": path, "access": access, "new_text": text });
    let files = [
        file("/w/docs/tls.md", "delete", None),
        file("/w/tls.md", "write", Some("git reset --hard\n")),
        file("/w/certs/site.key", "write", Some("k\n")),
    ];
    assert_fields(&machine.shown()[0], json!({ "files": files, "command": null }));
    machine
        .run(&patch("*** Rename File: a\n*** End Patch"))
        .says("line 2 of the patch");
}

#[test]
fn half_a_character_in_a_description_does_not_hide_a_command() {
    let payload = r#"{"tool_name":"Bash","tool_input":{"command":"git reset --hard","description":"tidy \ud83e"}}"#;
    crate::guards::guarded()
        .run_raw(&[], payload)
        .exits(2)
        .says("git-discard");
}

#[test]
fn a_rules_lookup_on_a_server_that_is_down_is_an_error() {
    let machine = Machine::new();
    machine.write(
        "wasmhook.toml",
        format!("[databases.ops]\nurl = 'mysql://127.0.0.1:{}/ops'", server::free_port()),
    );
    for (on_failure, exit) in [("block", 2), ("continue", 0)] {
        let rule = "[[settings.rule]]\nname = 'freeze'\nsql = { table = 'release_freeze', query = 'SELECT 1 FROM release_freeze' }\ndeny = 'frozen'";
        machine.write(
            "r.toml",
            format!(
                "module = 'builtin:rules'\non_failure = '{on_failure}'\ngrants.db.ops.read = ['release_freeze']\n{rule}"
            ),
        );
        machine
            .run(&bash("ls"))
            .exits(exit)
            .says("rule `freeze`: cannot connect to ops");
    }
}
