//! Records reach a team's database exactly once, whatever happens on the way.

use std::collections::BTreeSet;
use std::fs;
use std::process::Child;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::entries::NO_NPM;
use crate::support::logs::{DAY, Refusal, time_ago};
use crate::support::postgres::Postgres;
use crate::support::relay::Relay;
use crate::support::server::{PASSWORD, Server, free_port};
use crate::support::*;

const FORWARD: &str = "[audit]\nforward = 'ki_dev'\n";
const ON_SQLITE: &str = "[databases.ki_dev]\nurl = 'sqlite:ops.db'\n[audit]\nforward = 'ki_dev'\n";

fn forwarded(machine: &Machine) -> Vec<Value> {
    json_lines(&machine.cli(&["log", "--from", "ki_dev", "--json"]).exits(0).stdout)
}

fn kinds(records: &[Value]) -> Vec<&str> {
    records.iter().map(|record| record["kind"].as_str().unwrap()).collect()
}

fn start_forwarder(machine: &Machine) -> Child {
    spawn(machine.command(BINARY).args(["forward", "--json"]))
}

/// Keeps hook calls from starting a forwarder, for as long as the file is held.
fn hold_background_forwarder(machine: &Machine) -> fs::File {
    let progress = files(&machine.audit_dir().join("forwarded")).remove(0);
    let marker = fs::File::create(progress.with_extension("started")).unwrap();
    marker.lock().unwrap();
    marker
}

/// The machine forwards to a table that is there and empty. `count` gives its rows, and `set_outage` makes the
/// database refuse rows, or take them again.
fn check_exactly_once(machine: &Machine, refusal: &Refusal, count: impl Fn() -> usize, set_outage: impl Fn(bool)) {
    const RECORDS: usize = 100_000;
    let times = [2, 1, 0].map(|days| time_ago(DAY * days));
    let calls = RECORDS / 2;
    machine.append_records((0..calls).flat_map(|n| refusal.copy(n, &times[n * 3 / calls], json!({}), json!({}))));
    let wait_for_more = || {
        let before = count();
        eventually(|| count() > before);
    };

    let mut killed = start_forwarder(machine);
    wait_for_more();
    killed.kill().unwrap();
    assert_eq!(Ran::wait(killed).code, -1, "it ended before the kill");

    let cut_off = start_forwarder(machine);
    wait_for_more();
    set_outage(true);
    Ran::wait(cut_off).exits(1).says("ki_dev: ");
    machine.cli(&["forward"]).exits(1);
    set_outage(false);
    let before = count();
    assert!(before < RECORDS, "the outage came too late");

    let both = [start_forwarder(machine), start_forwarder(machine)];
    let sent = both.map(|forwarder| Ran::wait(forwarder).exits(0).json()["sent"].as_u64().unwrap() as usize);
    assert_eq!((before + sent[0] + sent[1], count()), (RECORDS, RECORDS));
    let again = machine.cli(&["forward", "--json"]).exits(0).json();
    assert_eq!(again["sent"], 0);
}

/// Reads the table back, with an account that may.
fn check_same_as_log(machine: &Machine) {
    let lines = |origin: &[&str]| machine.cli(&[&["log", "--json"], origin].concat()).exits(0).stdout;
    let (here, there) = (lines(&["--policy", "r"]), lines(&["--policy", "r", "--from", "ki_dev"]));
    assert_eq!(here.lines().count(), there.lines().count());
    assert!(BTreeSet::from_iter(here.lines()) == BTreeSet::from_iter(there.lines()));
}

/// Gives the `wasmhook.toml` with the account that made the table. The machine is left with `narrow`.
fn create_table_and_narrow(machine: &Machine) -> String {
    let wide = machine.read("wasmhook.toml");
    machine.trust().cli(&["forward", "--init"]).exits(0);
    machine.write("wasmhook.toml", wide.replace("hooks@", "narrow@"));
    wide
}

/// `trust` leaves a record, which would upset the counts.
fn trust_unrecorded(machine: &Machine) {
    fs::remove_dir_all(machine.trust().audit_dir()).unwrap();
}

#[test]
fn a_hundred_thousand_records_arrive_exactly_once_in_mariadb() {
    let (machine, server) = (Machine::new(), Server::start());
    let refusal = Refusal::on(&machine);
    let schema = server.attach(&machine, FORWARD);
    let wide = create_table_and_narrow(&machine);
    let account = "narrow@'127.0.0.1'";
    server.sql(&format!(
        "CREATE USER {account} IDENTIFIED BY '{PASSWORD}'; CREATE USER narrow@localhost IDENTIFIED BY '{PASSWORD}';
         GRANT INSERT ON {schema}.wasmhook_audit TO {account}, narrow@localhost; TRUNCATE {schema}.wasmhook_audit"
    ));
    trust_unrecorded(&machine);
    let set_outage = |is_out: bool| {
        let lock = if is_out { "LOCK" } else { "UNLOCK" };
        server.sql(&format!("ALTER USER {account}, narrow@localhost ACCOUNT {lock}"));
        for id in server
            .sql("SELECT id FROM information_schema.processlist WHERE user = 'narrow'")
            .lines()
        {
            Ran::start(&mut server.client(), format!("KILL {id}").as_bytes());
        }
    };
    let count = || {
        server
            .sql(&format!("SELECT COUNT(*) FROM {schema}.wasmhook_audit"))
            .parse()
            .unwrap()
    };
    check_exactly_once(&machine, &refusal, count, set_outage);
    machine.cli(&["log", "--from", "ki_dev"]).exits(1).says("SELECT");
    check_same_as_log(machine.write("wasmhook.toml", wide));
}

#[test]
fn a_hundred_thousand_records_arrive_exactly_once_in_postgres() {
    let (machine, server) = (Machine::new(), Postgres::start());
    let refusal = Refusal::on(&machine);
    let database = server.attach(&machine, FORWARD);
    let wide = create_table_and_narrow(&machine);
    server.sql(
        &database,
        "GRANT INSERT ON wasmhook_audit TO narrow; TRUNCATE wasmhook_audit",
    );
    trust_unrecorded(&machine);
    let set_outage = |is_out: bool| {
        let login = if is_out { "NOLOGIN" } else { "LOGIN" };
        server.sql(&database, &format!("ALTER ROLE narrow {login}"));
        server.sql(
            &database,
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'narrow'",
        );
    };
    let count = || {
        server
            .sql(&database, "SELECT COUNT(*) FROM wasmhook_audit")
            .parse()
            .unwrap()
    };
    check_exactly_once(&machine, &refusal, count, set_outage);
    check_same_as_log(machine.write("wasmhook.toml", wide));
}

#[test]
fn a_hundred_thousand_records_arrive_exactly_once_in_sqlite() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    trust_unrecorded(machine.write("wasmhook.toml", ON_SQLITE));
    machine.cli(&["forward", "--init"]).exits(0);
    let mut database = rusqlite::Connection::open(machine.dir.join("ops.db")).unwrap();
    // Between two of a forwarder's statements there is only a moment in which to get the lock.
    database.busy_handler(Some(|_| true)).unwrap();
    let set_outage = |is_out: bool| {
        let (from, to) = if is_out {
            ("wasmhook_audit", "away")
        } else {
            ("away", "wasmhook_audit")
        };
        database
            .execute_batch(&format!("ALTER TABLE {from} RENAME TO {to}"))
            .unwrap();
    };
    let count = || {
        let count = database.query_row("SELECT COUNT(*) FROM wasmhook_audit", [], |row| row.get::<_, u32>(0));
        count.unwrap() as usize
    };
    check_exactly_once(&machine, &refusal, count, set_outage);
    check_same_as_log(&machine);
}

#[test]
fn allowed_calls_stay_unless_asked_for_and_recordings_and_other_directories_always_do() {
    let machine = Machine::new();
    machine
        .write("tools.toml", NO_NPM)
        .write("wasmhook.toml", format!("{ON_SQLITE}record = true\n"));
    machine.trust().cli(&["forward", "--init"]).exits(0);
    let _held = hold_background_forwarder(&machine);
    machine.start_session("s1");
    machine
        .run(&with(bash("npm ci"), json!({ "note": "only-in-the-recording" })))
        .exits(2);
    machine.run(&bash("ls")).is_silent();
    machine.sh(r#"mkdir ~/other; cp .wasmhook/tools.toml ~/other
        echo '{"tool_name":"Bash","tool_input":{"command":"npm x"}}' | wasmhook run --dir ~/other || true"#);

    machine.cli(&["forward"]).exits(0).says("Sent 3 record");
    assert_eq!(kinds(&forwarded(&machine)), ["action", "session", "call", "decision"]);

    machine.write("wasmhook.toml", format!("{ON_SQLITE}forward_all = true\n"));
    machine.cli(&["forward"]).exits(1).says("wasmhook trust");
    machine.trust().cli(&["forward"]).exits(0).says("Sent 3 record");
    let stored = fs::read(machine.dir.join("ops.db")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains("only-in-the-recording"));
}

#[test]
fn any_text_arrives_as_it_was_logged() {
    const COMMAND: &str = "npm '); DROP TABLE wasmhook_audit; -- \\ \u{0} ? $1 \u{1f600} \"";
    let (mariadb, postgres) = (Machine::new(), Machine::new());
    Server::shared().attach(&mariadb, FORWARD);
    Postgres::shared().attach_pooled(&postgres, FORWARD);
    for machine in [mariadb, postgres] {
        machine
            .probe("p", "", "{ deny_long = 30000 }")
            .trust()
            .cli(&["forward", "--init"])
            .exits(0);
        let mut hook = machine.hook();
        Ran::start(hook.env("USER", "é'".repeat(300)), bash(COMMAND).to_string().as_bytes()).exits(2);
        machine.cli(&["forward"]).exits(0);
        assert_eq!(
            forwarded(&machine)[1..],
            [machine.last("call"), machine.last("decision")]
        );
    }
}

#[test]
fn a_hook_starts_one_forwarder_a_minute_and_does_not_wait_for_it() {
    let (machine, server) = (Machine::new(), Server::shared());
    server.attach(machine.write("tools.toml", NO_NPM), FORWARD);
    let relay = Relay::to(server.port);
    relay.put_before(server.port, &machine);
    machine.trust().cli(&["forward", "--init"]).exits(0);
    let before = relay.connections();
    machine.run(&bash("npm ci")).exits(2);
    eventually(|| relay.connections() > before);
    let marker = files(&machine.audit_dir().join("forwarded")).pop().unwrap();
    let wait_for_forwarder = || fs::File::open(&marker).unwrap().lock().unwrap();
    wait_for_forwarder();
    assert_eq!(kinds(&forwarded(&machine)), ["action", "call", "decision"]);

    let before = relay.set_mute(true).connections();
    let set_started = |time| fs::File::open(&marker).unwrap().set_modified(time).unwrap();
    set_started(SystemTime::now());
    machine.run(&bash("npm ci")).exits(2);
    wait_for_forwarder();
    assert_eq!(relay.connections(), before);

    set_started(UNIX_EPOCH);
    in_parallel(4, |_| machine.run(&bash("npm ci")).exits(2));
    let is_still_running = fs::File::open(&marker).unwrap().try_lock().is_err();
    assert!(is_still_running, "the calls have ended before their forwarder");
    eventually(|| relay.connections() > before);
    assert_eq!(relay.connections(), before + 1);
}

#[test]
fn the_person_is_told_while_records_cannot_be_sent() {
    let machine = Machine::new();
    machine.cli(&["forward"]).exits(1).says("`forward` under [audit]");
    machine
        .write("wasmhook.toml", FORWARD)
        .cli(&["check"])
        .exits(1)
        .says("no database `ki_dev`");

    server::point_at(
        &machine,
        &format!("mysql://hooks@127.0.0.1:{}/ops", free_port()),
        FORWARD,
    );
    assert_has(
        &machine.start_session("s1").message(),
        "not forwarded to ki_dev until you run `wasmhook trust",
    );
    machine.cli(&["trust"]).exits(0).says("audit records are sent to");
    machine.cli(&["forward"]).exits(1).says("ki_dev: ");
    assert_has(
        &machine.start_session("s2").message(),
        "audit records wait on this machine",
    );

    machine.write("wasmhook.toml", ON_SQLITE).write("ops.db", "").trust();
    machine
        .cli(&["doctor"])
        .says("audit records wait on this machine")
        .says("wasmhook forward --init");
    machine.cli(&["forward", "--init"]).exits(0);
    machine.cli(&["doctor"]).says("ki_dev takes the audit records");
    assert_eq!(machine.start_session("s3").message(), "");
}

#[test]
fn keep_days_removes_no_record_before_it_is_sent() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    machine.write("wasmhook.toml", format!("{ON_SQLITE}keep_days = 2\n"));
    machine.trust().cli(&["forward", "--init"]).exits(0);
    let _held = hold_background_forwarder(&machine);
    let old = time_ago(DAY * 30);
    let day = machine.audit_dir().join(format!("{}.jsonl", &old[..10]));
    let call_and_wait_for_expiry = || {
        machine.run(&bash("ls")).is_silent();
        fs::File::open(machine.audit_dir()).unwrap().lock().unwrap();
    };

    machine.append_records(refusal.copy(1, &old, json!({}), json!({})));
    call_and_wait_for_expiry();
    assert_eq!(fs::read_to_string(&day).unwrap().lines().count(), 2);

    machine.cli(&["forward"]).exits(0).says("Sent 2 record");
    call_and_wait_for_expiry();
    assert!(!day.exists());
}

#[test]
fn nor_does_the_keep_days_of_another_directory_that_names_the_folder() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    machine
        .write("wasmhook.toml", ON_SQLITE)
        .trust()
        .cli(&["forward", "--init"])
        .exits(0);
    machine.append_records(refusal.copy(1, &time_ago(DAY * 30), json!({}), json!({})));

    let mut other = Machine::new();
    other.dir = other.project.join("policies");
    let toml = format!("audit = {{ dir = '{}', keep_days = 1 }}", machine.audit_dir().display());
    other
        .write("wasmhook.toml", toml)
        .probe("p", "", "")
        .run(&bash("ls"))
        .is_silent();
    eventually(|| {
        files(&machine.audit_dir())
            .iter()
            .any(|path| path.to_str().unwrap().contains(".expired-"))
    });
    machine.cli(&["forward"]).exits(0).says("Sent 2 record");
}

#[test]
fn another_database_behind_the_variable_gets_every_record() {
    let machine = Machine::new();
    machine
        .write(
            "wasmhook.toml",
            format!("databases.ki_dev.url_env = 'OPS_URL'\n{FORWARD}"),
        )
        .trust();
    machine
        .sh("export OPS_URL=sqlite:real.db; wasmhook forward --init")
        .says("Sent 1 record");
    machine.cli(&["trust"]).exits(0);
    machine
        .sh("OPS_URL=sqlite:staging.db wasmhook forward --init")
        .says("Sent 2 record");
    machine
        .sh("OPS_URL=sqlite:real.db wasmhook forward")
        .says("Sent 1 record");
}

#[test]
fn a_lost_mark_or_a_torn_line_loses_and_doubles_nothing() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    trust_unrecorded(machine.write("wasmhook.toml", ON_SQLITE));
    let now = time_ago(Duration::ZERO);
    machine.append_records(refusal.copy(1, &now, json!({}), json!({})));
    machine.cli(&["forward", "--init"]).exits(0).says("Sent 2 record");

    fs::write(&files(&machine.audit_dir().join("forwarded"))[0], "garbage").unwrap();
    machine.sh("printf '{\"v\":1,\"ti\\n' >>$(ls ~/.local/state/wasmhook/audit/*.jsonl)");
    machine.append_records(refusal.copy(2, &now, json!({}), json!({})));
    let sent = machine
        .cli(&["forward", "--json"])
        .exits(0)
        .says("skipped 1 torn")
        .json();
    assert_eq!(sent, json!({ "database": "ki_dev", "sent": 2, "alreadyThere": 2 }));
}

#[test]
fn uninstall_sends_its_own_record() {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write("wasmhook.toml", ON_SQLITE)
        .trust()
        .cli(&["forward", "--init"])
        .exits(0);
    machine.cli(&["uninstall"]).exits(0);
    assert_eq!(forwarded(&machine).pop().unwrap()["name"], "uninstall");
}

#[test]
fn uninstall_says_so_if_it_cannot() {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write(
            "wasmhook.toml",
            format!("databases.ki_dev.url_env = 'OPS_URL'\n{FORWARD}"),
        )
        .trust();
    machine
        .cli(&["uninstall"])
        .exits(0)
        .says("some audit records wait")
        .says("OPS_URL");
}
