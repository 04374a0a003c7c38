//! A guest that does whatever its settings say, so that tests can reach every part of the host.

use std::hint::black_box;
use std::time::Duration;

use serde::Deserialize;
use wasmhook_sdk::json::json;
use wasmhook_sdk::state::Scope;
use wasmhook_sdk::{Error, Event, Json, Policy, Result, Setup, Verdict, audit, db, files, git, reply, state};

wit_bindgen::generate!({ path: "wasi.wit", world: "wasi", generate_all });

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Probe {
    on: Option<Vec<String>>,
    tools: Vec<String>,
    needs_table: Option<String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Deny(String),
    DenyIf(String),
    DenyLong(usize),
    Ask(String),
    Approve(String),
    Fail(String),
    Panic(String),
    Spin,
    Hog,
    Recurse,
    Exit,
    Sleep(u64),
    Hoard(usize),
    Print(String),
    Context(String),
    Notify(String),
    Rewrite(Json),
    Emit(Json),
    Echo,
    Environment,
    Repeat(usize, Box<Step>),
    Query(String, Vec<db::Value>),
    Execute(String, Vec<db::Value>),
    Folders,
    Resolve(String),
    Exists(String),
    Read(String),
    Git(String),
    Get(Scope, String),
    Set(Scope, String, String, u64),
    Add(Scope, String),
    Remove(Scope, String),
}

impl Policy for Probe {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        let tools: Vec<&str> = self.tools.iter().map(String::as_str).collect();
        for event in self.on.as_deref().unwrap_or(&["PreToolUse".into()]) {
            setup.on(event, &tools);
        }
        if let Some(table) = &self.needs_table {
            setup.needs_table(None, table);
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        for step in &self.steps {
            if let Some(verdict) = take(step, event)? {
                return Ok(verdict);
            }
        }
        Ok(Verdict::Pass)
    }
}

fn take(step: &Step, event: &Event) -> Result<Option<Verdict>> {
    match step {
        Step::Deny(reason) => return Ok(Some(Verdict::deny(reason))),
        Step::DenyIf(word) => {
            let command = event.shell_command().filter(|command| command.contains(word));
            return Ok(command.map(|_| Verdict::Deny(format!("no {word} here"))));
        }
        Step::DenyLong(length) => return Ok(Some(Verdict::Deny("é".repeat(*length)))),
        Step::Ask(reason) => return Ok(Some(Verdict::ask(reason))),
        Step::Approve(reason) => return Ok(Some(Verdict::approve(reason))),
        Step::Fail(message) => return Err(Error::new(message)),
        Step::Panic(message) => panic!("{message}"),
        Step::Spin => while black_box(true) {},
        Step::Hog => loop {
            black_box(event.shell_command());
        },
        Step::Recurse => _ = recurse(0),
        Step::Exit => wasi::cli::exit::exit(Ok(())),
        Step::Sleep(ms) => wasi::clocks::monotonic_clock::subscribe_duration(ms * 1_000_000).block(),
        Step::Hoard(mib) => drop(black_box(Vec::<u8>::with_capacity(mib << 20))),
        Step::Print(text) => wasi::cli::stdout::get_stdout().blocking_write_and_flush(text.as_bytes())?,
        Step::Context(text) => reply::add_context(text),
        Step::Notify(text) => reply::notify(text),
        Step::Rewrite(input) => reply::rewrite_input(input)?,
        Step::Emit(data) => audit::emit("probe", data)?,
        Step::Echo => show(json!({
            "name": event.name(), "agent": event.agent(), "session": event.session(), "cwd": event.cwd(),
            "tool": event.tool(), "command": event.shell_command(), "files": event.files()?,
            "prompt": event.prompt(), "output": !event.output()?.is_null(),
        }))?,
        Step::Environment => show(wasi::cli::environment::get_environment())?,
        Step::Repeat(times, step) => (0..*times).try_for_each(|_| take(step, event).map(drop))?,
        Step::Query(sql, params) => {
            let rows = statement(sql, params).query()?.rows;
            show(
                rows.iter()
                    .map(|row| row.iter().map(|cell| cell.1).collect())
                    .collect::<Vec<Vec<_>>>(),
            )?;
        }
        Step::Execute(sql, params) => show(statement(sql, params).execute()?)?,
        Step::Folders => {
            use files::Folder::{Cache, Home, Policy, Project, State, Temp};
            show(
                [Home, Temp, Project, Policy, Cache, State]
                    .into_iter()
                    .map(files::locate)
                    .collect::<Result<Vec<_>>>()?,
            )?;
        }
        Step::Resolve(path) => show(files::resolve(path)?)?,
        Step::Exists(path) => show(files::exists(path)?)?,
        Step::Read(path) => show(files::read_text(path)?)?,
        Step::Git(folder) => show(git::find(folder)?.map(|found| (found.root, found.branch)))?,
        Step::Get(scope, key) => show(state::get(*scope, key)?)?,
        Step::Set(scope, key, value, ms) => state::set(*scope, key, value, Some(Duration::from_millis(*ms)))?,
        Step::Add(scope, key) => show(state::add(*scope, key, 1, None)?)?,
        Step::Remove(scope, key) => state::remove(*scope, key)?,
    }
    Ok(None)
}

fn statement(sql: &str, params: &[db::Value]) -> db::Statement {
    params.iter().cloned().fold(db::sql(sql), db::Statement::bind)
}

fn show(value: impl serde::Serialize) -> Result<()> {
    audit::emit("shown", &value)
}

#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX {
        0
    } else {
        recurse(depth + 1).rotate_left(1) ^ depth
    }
}

wasmhook_sdk::export!(Probe);
