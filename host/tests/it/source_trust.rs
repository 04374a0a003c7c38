//! What a source's policies may do, and who has to agree to that.

use serde_json::json;

use crate::support::upstream::Upstream;
use crate::support::*;

const READS_VARIABLE: &str = "grants.env = ['HOME']";

fn may_read_variable(machine: &Machine) -> bool {
    machine.run_long(&bash("ls")).exits(0);
    machine.shown().to_string().contains(machine.home.to_str().unwrap())
}

#[test]
fn an_address_that_is_not_trusted_is_never_fetched() {
    let (upstream, other) = (Upstream::at_v1(), Upstream::new());
    other.release("other");
    let machine = Machine::new();
    machine.write("wasmhook.toml", upstream.table("main"));
    assert_has(&machine.start_session("s1").message(), "wasmhook trust");
    machine.cli(&["sync"]).exits(1).says("not trusted");
    machine
        .cli(&["trust"])
        .exits(0)
        .says("the source company is fetched from");
    machine.cli(&["sync"]).exits(0);

    machine.write("wasmhook.toml", other.table("main"));
    machine.cli(&["sync", "--update"]).exits(1).says("not trusted");
    assert_eq!(machine.running_version(), "v1");
}

#[test]
fn taking_the_signers_away_needs_trust() {
    let upstream = Upstream::at_v1();
    let machine = Machine::following(&upstream.signed_table("main"));
    machine.write("wasmhook.toml", upstream.table("main"));
    machine.cli(&["sync", "--update"]).exits(1).says("not trusted");
}

#[test]
fn a_trusted_signature_stands_for_a_revisions_grants_and_without_one_each_needs_trust() {
    let upstream = Upstream::at_v1();
    let signed = Machine::following(&upstream.signed_table("main"));
    let unsigned = Machine::following(&upstream.table("main"));
    upstream.machine.probe("c", READS_VARIABLE, "{ env = 'HOME' }");
    upstream.commit();

    signed
        .cli(&["sync", "--update"])
        .exits(0)
        .says("gains: read the variable HOME");
    assert!(may_read_variable(&signed));

    let synced = unsigned.cli(&["sync", "--update"]).exits(0);
    synced
        .says("[company/c] may not yet read the variable HOME")
        .says("wasmhook trust");
    assert!(!may_read_variable(&unsigned));
    assert!(may_read_variable(unsigned.trust()));
}

#[test]
fn the_users_own_directory_needs_trust_only_for_what_an_unsigned_source_brings() {
    let upstream = Upstream::at_v1();
    upstream.machine.probe("c", READS_VARIABLE, "{ env = 'HOME' }");
    upstream.commit();
    let mut machine = Machine::new();
    machine.sh("rmdir .wasmhook");
    machine.dir = machine.users_dir();
    machine
        .write("wasmhook.toml", upstream.table("main"))
        .cli(&["sync"])
        .exits(0);
    assert!(!may_read_variable(&machine));
    assert!(may_read_variable(machine.trust()));
    machine.cli(&["trust", "--revoke"]).exits(0).says("without signers");
    assert!(!may_read_variable(&machine));

    machine
        .write("wasmhook.toml", upstream.signed_table("main"))
        .cli(&["sync"])
        .exits(0);
    machine.cli(&["trust"]).exits(0).says("needs no trust");
    assert!(may_read_variable(&machine));
}

#[test]
fn a_policy_can_be_skipped_or_paused_unless_it_is_locked() {
    let upstream = Upstream::new();
    upstream.machine.probe("loose", "", "{ deny_if = 'npm' }");
    upstream.machine.probe("firm", "locked = true", "{ deny_if = 'rm' }");
    upstream.commit();
    let machine = Machine::following(&upstream.table("main"));
    machine.run(&bash("npm ci")).exits(2).says("[company/loose]");
    machine.cli(&["pause", "company/loose", "--reason", "why"]).exits(0);
    machine.run(&bash("npm ci")).exits(0);
    machine
        .cli(&["pause", "company/firm", "--reason", "why"])
        .exits(1)
        .says("locked");
    machine.cli(&["pause", "--end"]).exits(0);

    machine.write(
        "wasmhook.toml",
        upstream.table("main") + "skip = ['company/loose', 'firm', 'typo']",
    );
    machine.run(&bash("npm ci")).is_silent();
    machine.run(&bash("rm x")).exits(2).says("[company/firm]");
    assert_has(&machine.start_session("s2").message(), "company/firm is locked");
    machine
        .cli(&["check"])
        .exits(0)
        .says("company/firm is locked")
        .says("`skip` names company/typo");
}

#[test]
fn a_source_has_its_own_databases_with_this_machines_secrets() {
    let (upstream, server) = (Upstream::new(), server::Server::shared());
    server.attach(upstream.machine.copy(&["completion-guard.toml"]), "");
    upstream.commit();
    let machine = Machine::new();
    // The directory's database of the same name has no results at all.
    let own_database = "[databases.ki_dev]\nurl = 'sqlite:none.db'\n";
    machine
        .write("wasmhook.toml", upstream.signed_table("main") + own_database)
        .trust();
    machine.cli(&["sync"]).exits(0).says("the database company/ki_dev has");

    machine.run(&complete(999));
    assert_has(machine.last("db")["error"].as_str().unwrap(), "DB_PASSWORD");

    machine.write(".env", upstream.machine.read(".env"));
    machine.run(&complete(999)).exits(2).says("[company/completion-guard]");
    machine.run(&complete(425)).is_silent();
    machine.cli(&["doctor"]).says("company/ki_dev answers");
    let sql = "SELECT task_id FROM task_results WHERE task_id = 425";
    let found = machine
        .cli(&["db", "query", "--policy", "company/completion-guard", sql])
        .exits(0);
    assert_eq!(found.json()["data"], json!([{ "task_id": 425 }]));
}
