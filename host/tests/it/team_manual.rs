//! The page that takes a team from one laptop to a fleet, followed from top to bottom.

use std::fs;

use serde_json::json;

use crate::support::postgres::Postgres;
use crate::support::*;

/// A git server on disk under the page's address, a key, and a project.
const SET_UP: &str = r#"
git config --global user.name t; git config --global user.email t@example.com; git config --global init.defaultBranch main
git init -q --bare ~/server/platform/policies.git
git config --global url.$HOME/server/.insteadOf git@git.example.com:
mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
git init -q ~/shop; rmdir .wasmhook
sudo() { "$@"; }
"#;
/// Stands for the package manager, before the page's last commands.
const SHIP: &str = "cp -r ~/stage/. $WASMHOOK_SYSTEM_ROOT/
    sed -i \"s|--dir /etc|--dir $WASMHOOK_SYSTEM_ROOT/etc|g; s|PATH=/usr|PATH=$WASMHOOK_SYSTEM_ROOT/usr|g\" \\
        $WASMHOOK_SYSTEM_ROOT/etc/claude-code/*/wasmhook.json\n";

/// Adds a TOML block to the file that its first line names.
fn edit_as_script(block: &str) -> String {
    let path = block.lines().next().unwrap().trim_start_matches("# ");
    let block = block.replace("ssh-ed25519 AAAA…", "$(cat ~/.ssh/id_ed25519.pub)");
    format!("cat >>{path} <<END\n{block}END\n")
}

#[test]
fn every_command_on_the_page_works() {
    let (mut machine, server) = (Machine::new(), Postgres::start());
    let page = fs::read_to_string(repo("docs/team.md")).unwrap();
    let page = page.replace("db.example.com", &format!("127.0.0.1:{}", server.port));
    let hba = server.folder.join("hba.conf");
    fs::write(
        &hba,
        fs::read_to_string(&hba).unwrap() + "host ops all 127.0.0.1/32 scram-sha-256\n",
    )
    .unwrap();
    server.sql("postgres", "SELECT pg_reload_conf()");

    let mut script = SET_UP.to_owned();
    for (language, block) in fenced_blocks(&page) {
        match language {
            "sh" if block.starts_with("sudo") => script += &format!("{SHIP}{block}"),
            "sh" => script += block,
            "console" => script += &format!("{}\n", block.lines().next().unwrap().trim_start_matches("$ ")),
            "toml" => script += &edit_as_script(block),
            "sql" => drop(server.sql("postgres", block)),
            other => panic!("a block of {other}"),
        }
    }
    // With `&&`, the shell would go on after a failure.
    let ran = machine.sh(&script.replace(" && ", "; "));
    ran.says("company/use-pnpm\n              mode observe -> enforce\n              another TOML file\n")
        .says("machines that need attention: 2 of 3")
        .says("ops takes the audit records")
        .says("You are guarded.");

    machine.dir = machine.root.join("etc/wasmhook");
    machine
        .run(&bash("npm ci"))
        .exits(2)
        .says("[company/use-pnpm] We use pnpm.");
    machine.run(&bash("rm -rf ~")).exits(2).says("[company/shell-guard]");
    machine.cli(&["forward"]).exits(0);
    let record = server.sql(
        "ops",
        "SELECT record FROM wasmhook_audit WHERE kind = 'call' ORDER BY time",
    );
    assert_fields(
        &json_lines(&record)[0],
        json!({ "subject": "npm ci", "dir": machine.dir }),
    );
}
