//! A rule's `path`, where a call names the file through a link, a glob or its folder.

use serde_json::json;

use crate::support::*;

fn with_rule(machine: &Machine, body: &str) {
    let head = "module = 'builtin:rules'\ngrants.files.read = []\ngrants.db.ops.read = ['applied']";
    machine
        .write("wasmhook.toml", "databases.ops.fixture = 'ops.sql'")
        .write(
            "ops.sql",
            "CREATE TABLE applied (name TEXT); INSERT INTO applied VALUES ('001.sql');",
        )
        .write(
            "r.toml",
            format!("{head}\n[[settings.rule]]\nname = 'mine'\ndeny = 'Not {{path}}.'\n{body}"),
        );
}

#[track_caller]
fn assert_decides(machine: &Machine, decision: &str, lines: &[&str]) {
    for line in lines {
        let ran = machine.run(&bash(line));
        assert_eq!(ran.decision(), decision, "{line}: {ran:?}");
        assert!(!ran.message().contains("failed"), "{line}: {ran:?}");
    }
}

#[test]
fn a_link_does_not_hide_a_file() {
    let machine = Machine::new();
    machine.sh("mkdir gen src; touch gen/a; ln -s gen out; ln -s ../gen/a src/a");
    with_rule(&machine, "path = 'gen/**'");
    let through_link = tool("Write", json!({ "file_path": "out/new.ts", "content": "" }));
    machine.run(&through_link).exits(2).says("gen/new.ts");
    assert_decides(&machine, "deny", &["echo >out/a", "echo >src/a", "rm -r out/"]);
    // These remove only the link.
    assert_decides(&machine, "pass", &["rm src/a", "rm out", "echo >src/b"]);
}

#[test]
fn a_glob_may_itself_lead_through_a_link() {
    let machine = Machine::new();
    machine.sh("mkdir ../../../disk; ln -s ../../../disk vendor");
    with_rule(&machine, "path = 'vendor/**'");
    assert_decides(&machine, "deny", &["cat vendor/a", "cat ../../../disk/a"]);
}

#[test]
fn the_home_folder_may_be_behind_a_link() {
    let machine = Machine::new();
    machine.sh("mkdir ~/notes; ln -s home ~/../link");
    with_rule(&machine, "path = '~/notes/**'");
    let link = machine.root.join("link");
    for home in [&link, &machine.home] {
        let payload = tool("Read", json!({ "file_path": home.join("notes/a.md") }));
        let ran = Ran::start(machine.hook().env("HOME", &link), payload.to_string().as_bytes());
        ran.exits(2).says("(rule mine)");
    }
}

#[test]
fn a_link_that_leads_out_of_an_exception_is_not_excused() {
    let machine = Machine::new();
    machine.sh("mkdir scratch src; ln -s ../src scratch/out");
    with_rule(&machine, "access = 'write'\nexcept.path = 'scratch/**'");
    assert_decides(&machine, "pass", &["echo >scratch/a"]);
    assert_decides(&machine, "deny", &["echo >scratch/out/a"]);
}

#[test]
fn a_lookup_by_path_asks_about_a_glob_or_a_folder() {
    let machine = Machine::new();
    let sql =
        "sql = { query = \"SELECT 1 FROM applied WHERE ? LIKE '%/' || name\", params = ['{path}'], table = 'applied' }";
    with_rule(
        &machine,
        &format!("path = 'migrations/*.sql'\naccess = ['write', 'delete']\n{sql}"),
    );
    assert_decides(
        &machine,
        "deny",
        &["rm migrations/001.sql", "rm migrations/002.sql migrations/001.sql"],
    );
    assert_decides(
        &machine,
        "ask",
        &[
            "sed -i s/a/b/ migrations/*.sql",
            "rm migrations/0*",
            "rm -r migrations",
            "mv migrations old",
            "git checkout -- migrations",
            "find migrations -name '*.sql' -delete",
        ],
    );
    assert_decides(
        &machine,
        "pass",
        &[
            "rm migrations/002.sql",
            "rm migrations/*.md",
            "cat migrations/*.sql",
            "rm -r build",
        ],
    );
    let many: String = (2..100).map(|number| format!(" migrations/{number}.sql")).collect();
    assert_decides(&machine, "ask", &[&format!("rm{many} migrations/001.sql")]);
}
