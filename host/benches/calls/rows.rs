//! The calls that are timed, and the programs that they are compared with.

use std::fs;
use std::process::Command;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::measure::Case;
use crate::support::postgres::Postgres;
use crate::support::rules::after;
use crate::support::server::{Server, point_at};
use crate::support::upstream::Upstream;
use crate::support::*;

const FLOOR: &str = "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap(); }";
/// What it takes to know what `git checkout src/cart.py` would lose, without running the repository's filters.
pub const GIT_COMMANDS: [&str; 4] = [
    "git config --list --name-only",
    "git --no-optional-locks status --porcelain=v2 -- src/cart.py",
    "git ls-files --stage -v -- src/cart.py",
    "git diff --cached --raw",
];

/// A call that each build of wasmhook is timed on.
pub struct Row {
    pub name: String,
    pub machine: Rc<Machine>,
    pub payload: Value,
    pub exit: i32,
    entry: Entry,
}

/// How the call is started. No shell comes before it.
enum Entry {
    Plain,
    /// With the time that a granted program needs.
    Long,
    Users,
}

impl Row {
    pub fn command(&self, binary: &str) -> Command {
        let mut command = self.machine.command(binary);
        command.arg("run");
        match self.entry {
            Entry::Plain => command.arg("--dir").arg(&self.machine.dir),
            Entry::Long => command
                .arg("--dir")
                .arg(&self.machine.dir)
                .env("WASMHOOK_ENTRY_TIMEOUT", "900"),
            Entry::Users => command
                .args(["--agent", "claude", "--event", "PreToolUse"])
                .env("WASMHOOK_ENTRY_TIMEOUT", "900")
                .env("WASMHOOK_FIND_PROJECT", "1")
                .env("CLAUDE_PROJECT_DIR", &self.machine.project),
        };
        command
    }
}

#[derive(Default)]
pub struct Rows {
    pub ours: Vec<Row>,
    /// Other programs, of which the first is the floor.
    pub others: Vec<Case>,
}

impl Rows {
    pub fn set_up() -> Self {
        let mut rows = Self::default();
        rows.add_calls_that_match_nothing();
        rows.add_guests();
        rows.add_guards();
        rows.add_rules();
        rows.add_mariadb();
        rows.add_postgres("disable", "");
        rows.add_postgres("require", ", with TLS");
        rows
    }

    /// The call is made in the machine's project, and passes unless the row is changed to say otherwise.
    fn add(&mut self, name: &str, machine: &Rc<Machine>, payload: Value) -> &mut Row {
        self.ours.push_mut(Row {
            name: name.into(),
            machine: Rc::clone(machine),
            payload: with(payload, json!({ "cwd": machine.project })),
            exit: 0,
            entry: Entry::Plain,
        })
    }

    fn add_calls_that_match_nothing(&mut self) {
        let read = tool("Read", json!({ "file_path": "a" }));
        let five = with_guests(5);
        five.write("../floor.rs", FLOOR);
        let mut rustc = Command::new("rustc");
        rustc.args(["-O", "-Cstrip=symbols", "floor.rs"]);
        Ran::start(rustc.current_dir(&five.project), b"").exits(0);
        let floor = five.command(five.project.join("floor"));
        self.others.push(Case::new("floor", floor, &read, 0));
        self.add("five policies, none matches", &five, read.clone());

        let upstream = Upstream::new();
        write_guests(&upstream.machine, 5);
        upstream.commit();
        let following = Rc::new(Machine::following(&upstream.signed_table("main")));
        following.sh("git init -q; wasmhook init --user --bare --agent claude");
        let name = "the same, through the user's entry, with a source";
        self.add(name, &following, read.clone()).entry = Entry::Users;

        self.add("100 policies, none matches", &with_guests(100), read);
    }

    fn add_guests(&mut self) {
        let status = bash("git status");
        let one = with_guests(1);
        self.add("one Rust guest", &one, status.clone());
        for (size, bytes) in [("100 KB", 100_000), ("1 MB", 1_000_000)] {
            let padded = with(status.clone(), json!({ "pad": "x".repeat(bytes) }));
            self.add(&format!("one Rust guest, {size} payload"), &one, padded);
        }

        let logged = with_guests(1);
        logged.run(&status);
        let record = format!("{}\n", logged.last("decision"));
        fs::write(&files(&logged.audit_dir())[0], record.repeat(500_000)).unwrap();
        self.add("one Rust guest, 500,000 records logged", &logged, status.clone());

        self.add("ten distinct Rust guests", &with_guests(10), status.clone());

        let python = Rc::new(Machine::cold());
        python.sh("wasmhook new p --lang python; wasmhook build");
        self.add("one Python guest", &python, status);
    }

    fn add_guards(&mut self) {
        let guards = Rc::new(Machine::guarded());
        guards.sh("git init -q");
        let status = self.add("both guards on `git status`", &guards, bash("git status"));
        let mut net = guards.command("cc-safety-net");
        net.args(["hook", "--claude-code"]);
        let net = Case::new("cc-safety-net on `git status`", net, &status.payload, 0);
        self.others.push(net);

        let edited = Rc::new(Machine::guarded_in("edited"));
        let name = "both guards on `git checkout FILE`, with its snapshot";
        self.add(name, &edited, bash("git checkout src/cart.py"));
        for line in GIT_COMMANDS {
            let mut git = edited.command("/usr/bin/git");
            git.args(line.split(' ').skip(1));
            self.others.push(Case::new(line, git, &Value::Null, 0));
        }

        let large = Rc::new(Machine::guarded_in("clean"));
        large.grow_to(100_000);
        let name = "both guards on `rm -rf node_modules`, 100,000 files";
        self.add(name, &large, bash("rm -rf node_modules"));

        let output = json!({ "stdout": "\tmodified:   src/cart.py\n".repeat(1200) });
        let after_status = with(after(bash("git status")), json!({ "tool_response": output }));
        self.add("file-guard on 30 KB of output", &guards, after_status);
    }

    fn add_rules(&mut self) {
        for count in [50, 500] {
            let rule = |number| format!("command = 'tool{number} deploy'\ndeny = 'Do not deploy with tool {number}.'");
            let rules: Vec<String> = (0..count).map(rule).collect();
            let machine = Rc::new(Machine::new());
            machine.rules("", &Vec::from_iter(rules.iter().map(String::as_str)));
            self.add(&format!("{count} rules"), &machine, bash("git status"));
        }

        let machine = Rc::new(Machine::new());
        machine.rules(
            "grants.run.check = '/bin/true'",
            &["command = 'git status'\nrun = 'check'"],
        );
        self.add("a rule that runs `true`", &machine, bash("git status")).entry = Entry::Long;
        let program = machine.command("/bin/true");
        self.others.push(Case::new("`true`", program, &Value::Null, 0));
    }

    fn add_mariadb(&mut self) {
        let (machine, server) = (Rc::new(Machine::cold()), Server::shared());
        let schema = server.attach(machine.copy(&["completion-guard.toml"]), "");
        let over_tcp = machine.read("wasmhook.toml").replace("localhost", "127.0.0.1");
        machine.write("wasmhook.toml", over_tcp);
        self.add("completion-guard on MariaDB", &machine, complete(9)).exit = 2;

        let mut script = machine.command("python");
        script.arg(repo("host/benches/calls/on_mysql.py"));
        script.arg(server.port.to_string()).arg(schema);
        self.others
            .push(Case::new("the script with PyMySQL", script, &complete(9), 2));
    }

    fn add_postgres(&mut self, sslmode: &str, label: &str) {
        let (machine, server) = (Rc::new(Machine::cold()), Postgres::shared());
        let database = server.attach(machine.copy(&["completion-guard.toml"]), "");
        let port = server.port;
        let url = format!("postgres://hooks@127.0.0.1:{port}/{database}?sslmode={sslmode}");
        point_at(&machine, &url, "");
        let name = format!("completion-guard on PostgreSQL{label}");
        self.add(&name, &machine, complete(9)).exit = 2;

        let mut script = machine.command("python");
        script.arg(repo("host/benches/calls/on_postgres.py")).arg(url);
        let name = format!("the script with psycopg{label}");
        self.others.push(Case::new(&name, script, &complete(9), 2));
    }
}

fn with_guests(count: usize) -> Rc<Machine> {
    let machine = Machine::cold();
    write_guests(&machine, count);
    Rc::new(machine)
}

/// Up to ten distinct modules, so that none of those shares another's load.
fn write_guests(machine: &Machine, count: usize) {
    for index in 0..count {
        let module = variant(guest("completion-guard"), (index % 10) as u8);
        let toml = format!("[settings]\ntool = 'Bash'\nquery = 'SELECT {index}'");
        machine.write(&format!("p{index}.wasm"), module);
        machine.write(&format!("p{index}.toml"), toml);
    }
}
