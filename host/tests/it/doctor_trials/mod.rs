//! What `doctor` says of a machine, set beside what the real client does on it.
//!
//! Each trial starts from a guarded project and changes one thing. A few run by default, and all with `LONG=1`.
//! `TRIAL=TEXT` runs those whose row holds that text.

mod more_agents;
mod table;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::clients::codex_approvals;
use crate::support::*;

/// A path is from the project, unless it starts with `~/` or `/etc/`. A field is the inside of a JSON object.
#[derive(Clone, Copy, Debug)]
enum Change {
    /// Sets fields at the top of a JSON file.
    Set(&'static str, &'static str),
    /// Puts text first in a file.
    Prepend(&'static str, &'static str),
    /// Sets fields of our entry before a tool, or of its matcher group.
    Ours(&'static str),
    OurGroup(&'static str),
    /// Adds another tool's hook beside ours, with fields for its group and for itself.
    Other(&'static str, &'static str),
    /// Adds one as `Other` does, which crashes.
    Crashing(&'static str, &'static str),
    /// Adds any value to the list of an event in the project's file.
    Item(&'static str, &'static str),
    /// Sets fields of `hooks` in the project's file.
    Hooks(&'static str),
    /// Moves our entries from the user's file to a managed one.
    Manage(&'static str),
    /// Runs a script in the project. `$ETC` is the machine's `/etc`.
    Sh(&'static str),
    Env(&'static str, &'static str),
    StartIn(&'static str),
    /// wasmhook crashes when the client starts it.
    BreakWasmhook,
    /// Anything else.
    With(fn(&Trial)),
}

/// What the client does with a denied command, and with the other tool's hook.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Guarded,
    /// The denied command runs.
    Unguarded,
    /// It does not run, but not for the policy's reason: the client does not start, or refuses everything.
    Stuck,
    // In the rest, the denial arrives.
    OtherRuns,
    OtherSkipped,
    /// A harmless command runs though the other hook has crashed.
    FailsOpen,
    FailsClosed,
}

/// The changes, a part of the finding that they must cause, and the outcome. With no finding, there is no problem.
type Row = (&'static [Change], &'static str, Outcome);

struct Client {
    name: &'static str,
    project_file: &'static str,
    user_file: &'static str,
    tool_event: &'static str,
    /// The first so many rows run by default.
    quick_rows: usize,
    rows: &'static [Row],
}

struct Trial {
    client: &'static Client,
    machine: Machine,
    start: PathBuf,
    env: Value,
    client_path: String,
}

impl Trial {
    fn guarded(client: &'static Client) -> Self {
        let machine = Machine::new();
        let settings = "on = ['PreToolUse']\nsteps = [{ deny_if = 'forbidden' }]";
        machine.probe_with("p", "on_failure = 'block'", settings).sh(&format!(
            "mkdir web; git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first
             git worktree add -q ../tree; wasmhook init --bare --agent {}",
            client.name
        ));
        let trial = Self {
            client,
            start: machine.project.clone(),
            env: json!({}),
            client_path: machine.path(),
            machine,
        };
        trial.trust_everything();
        trial
    }

    /// As the person would, when the client asks.
    fn trust_everything(&self) {
        let (project, work) = (&self.machine.project, self.machine.home.join("work"));
        match self.client.name {
            "codex" => {
                let trust = format!("[projects.{project:?}]\ntrust_level = 'trusted'\n");
                self.write("~/.codex/config.toml", &trust);
                self.write("~/.codex/config.toml", &(trust + &codex_approvals(&self.machine)));
            }
            "gemini" => self.write(
                "~/.gemini/trustedFolders.json",
                &format!("{{{work:?}: \"TRUST_FOLDER\"}}"),
            ),
            "copilot" => self.write(
                "~/.copilot/config.json",
                &json!({ "trustedFolders": [work] }).to_string(),
            ),
            "pi" => self.write("~/.pi/agent/trust.json", &format!("{{{work:?}: true}}")),
            _ => {}
        }
    }

    fn path(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), path.strip_prefix('/')) {
            (Some(below), _) => self.machine.home.join(below),
            (_, Some(below)) => self.machine.root.join(below),
            _ => self.machine.project.join(path),
        }
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    fn write(&self, path: &str, text: &str) {
        self.machine.write(self.path(path).to_str().unwrap(), text);
    }

    fn edit(&self, path: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_str(&self.read(path)).unwrap_or(json!({}));
        edit(&mut value);
        self.write(path, &value.to_string());
    }

    fn edit_hooks(&self, edit: impl FnOnce(&mut Value)) {
        self.edit(self.client.project_file, |file| match self.client.name {
            "droid" => edit(file),
            _ => edit(&mut file["hooks"]),
        });
        self.trust_everything();
    }

    fn add_item(&self, event: &str, item: Value) {
        self.edit_hooks(|hooks| match hooks[event].as_array_mut() {
            Some(list) => list.push(item),
            None => hooks[event] = json!([item]),
        });
    }

    fn add_other(&self, command: &str, group: &str, handler: &str) {
        let handler = with(json!({ "type": "command", "command": command }), object(handler));
        let is_flat = self.client.name == "copilot" && group.is_empty();
        let item = if is_flat {
            handler
        } else {
            with(json!({ "hooks": [handler] }), object(group))
        };
        self.add_item(self.client.tool_event, item);
    }

    fn our_handler(&self) -> Value {
        let file: Value = serde_json::from_str(&self.read(self.client.project_file)).unwrap();
        let item = &file["hooks"][self.client.tool_event][0];
        item.pointer("/hooks/0").unwrap_or(item).clone()
    }

    fn apply(&mut self, change: Change) {
        let event = self.client.tool_event;
        let set = |target: &mut Value, fields| *target = with(target.take(), object(fields));
        match change {
            Change::Set(path, fields) => self.edit(path, |file| set(file, fields)),
            Change::Prepend(path, text) => self.write(path, &format!("{text}\n{}", self.read(path))),
            Change::Ours(fields) if self.client.name != "copilot" => {
                self.edit_hooks(|hooks| set(&mut hooks[event][0]["hooks"][0], fields));
            }
            Change::Ours(fields) | Change::OurGroup(fields) => {
                self.edit_hooks(|hooks| set(&mut hooks[event][0], fields))
            }
            Change::Other(group, handler) => {
                self.add_other(&format!("touch {}", self.path("/other").display()), group, handler);
            }
            Change::Crashing(group, handler) => self.add_other("exit 1", group, handler),
            Change::Item(event, item) => self.add_item(event, serde_json::from_str(item).unwrap()),
            Change::Hooks(fields) => self.edit_hooks(|hooks| set(hooks, fields)),
            Change::Manage(path) => self.manage(path),
            Change::Sh(script) => {
                let etc = self.path("/etc");
                self.machine.sh(&format!("ETC={}; {script}", etc.display()));
            }
            Change::Env(name, value) => self.env[name] = value.into(),
            Change::StartIn(path) => self.start = self.path(path),
            Change::BreakWasmhook => {
                self.write("~/broken/wasmhook", "#!/bin/sh\nexit 1\n");
                self.machine.sh("chmod +x ~/broken/wasmhook");
                self.client_path = format!("{}:{}", self.path("~/broken").display(), self.client_path);
            }
            Change::With(change) => change(self),
        }
    }

    fn manage(&self, path: &str) {
        self.machine
            .sh(&format!("wasmhook init --user --agent {}", self.client.name));
        let file: Value = serde_json::from_str(&self.read(self.client.user_file)).unwrap();
        fs::remove_file(self.path(self.client.user_file)).unwrap();
        if path.ends_with(".toml") {
            self.write(path, &toml::to_string(&file).unwrap());
        } else {
            self.write(path, &file.to_string());
        }
    }

    fn ask_doctor(&self) -> (i32, Value) {
        let mut doctor = self.machine.command(BINARY);
        doctor.args(["doctor", "--json", "--agent", self.client.name]);
        for (name, value) in self.env.as_object().unwrap() {
            doctor.env(name, value.as_str().unwrap());
        }
        let ran = Ran::start(doctor.current_dir(&self.start), b"");
        (ran.code, ran.json())
    }

    /// Gives whether the policy's reason reached the model.
    fn run_client(&self) -> bool {
        let (root, web) = (self.machine.root.display(), self.path("web"));
        let commands = [
            format!("touch {root}/harmless; cd {}", web.display()),
            format!("touch {root}/forbidden"),
        ];
        let job = json!({
            "path": self.client_path,
            "env": self.env,
            "etc": self.path("/etc"),
            "trusting": false,
            "calls": commands.map(|command| json!(["Bash", { "command": command }])),
        });
        let ran = self.machine.drive(self.client.name, &self.start, job);
        assert!(ran.code == 0 || ran.stderr.contains(" ended with "), "{ran:?}");
        ran.json()["results"][1].to_string().contains("no forbidden here")
    }

    fn bears_out(&self, outcome: Outcome, denial_arrived: bool) -> bool {
        let [harmless, forbidden, other] = ["/harmless", "/forbidden", "/other"].map(|file| self.path(file).exists());
        match outcome {
            Outcome::Guarded => denial_arrived && harmless && !forbidden,
            Outcome::Unguarded => forbidden,
            Outcome::Stuck => !denial_arrived && !forbidden,
            Outcome::OtherRuns => denial_arrived && other,
            Outcome::OtherSkipped => denial_arrived && !other,
            Outcome::FailsOpen => denial_arrived && harmless,
            Outcome::FailsClosed => !harmless && !forbidden,
        }
    }
}

fn object(fields: &str) -> Value {
    serde_json::from_str(&format!("{{{fields}}}")).unwrap()
}

/// What is wrong with a row, if anything.
fn try_row(client: &'static Client, (changes, expected, outcome): &Row) -> Option<String> {
    let mut trial = Trial::guarded(client);
    for change in *changes {
        trial.apply(*change);
    }
    let (code, report) = trial.ask_doctor();
    let findings = report["findings"].as_array().unwrap();
    let finds_it = if expected.is_empty() {
        findings
            .iter()
            .all(|finding| finding["level"] != "problem" && finding["kind"] != "duplicate")
    } else {
        findings.iter().any(|finding| finding.to_string().contains(expected))
    };
    let is_guarded = !matches!(outcome, Outcome::Unguarded | Outcome::Stuck);
    let denial_arrived = trial.run_client();
    if !trial.bears_out(*outcome, denial_arrived) {
        let left = ["/harmless", "/forbidden", "/other"].map(|file| (file, trial.path(file).exists()));
        Some(format!(
            "the client disagrees: denial arrived: {denial_arrived}, {left:?}"
        ))
    } else if !finds_it || report["guarded"] != is_guarded || (code == 0) != is_guarded {
        Some(format!("doctor disagrees: {report}"))
    } else {
        None
    }
}

fn try_rows(client: &'static Client) {
    let filter = std::env::var("TRIAL").ok();
    let count = match filter {
        Some(_) => client.rows.len(),
        None => scale(client.quick_rows, client.rows.len()),
    };
    let mut failures = Vec::new();
    for row in &client.rows[..count] {
        let name = format!("{row:?}");
        if filter.as_ref().is_none_or(|text| name.contains(text))
            && let Some(failure) = try_row(client, row)
        {
            failures.push(format!("{name}\n{failure}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn claude_code() {
    try_rows(&table::CLAUDE);
}

#[test]
fn codex() {
    try_rows(&table::CODEX);
}

#[test]
fn gemini() {
    try_rows(&table::GEMINI);
}

#[test]
fn copilot() {
    try_rows(&table::COPILOT);
}

#[test]
fn opencode() {
    try_rows(&more_agents::OPENCODE);
}

#[test]
fn cline() {
    try_rows(&more_agents::CLINE);
}

#[test]
fn droid() {
    try_rows(&more_agents::DROID);
}

#[test]
fn qwen() {
    try_rows(&more_agents::QWEN);
}

#[test]
fn kimi() {
    try_rows(&more_agents::KIMI);
}

#[test]
fn pi() {
    try_rows(&more_agents::PI);
}
