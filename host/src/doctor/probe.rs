//! Starts our own entry as the agent would, to see that it reaches wasmhook and this directory.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use super::entries::OurEntry;
use super::examination::Subject;
use crate::agents::settings::{Obstacle, Origin, Reach, Registration, SettingsScope, USUAL_FOLDERS};
use crate::agents::{AGENTS, probe};
use crate::model::{EventName, Finding, Topic};
use crate::os::{self, folders};
use crate::util::text::cut_chars;

const FIX: &str = "Put wasmhook on the PATH that the agent starts with, and run `wasmhook init`.";

/// What keeps the probe from one entry would keep calls from the file's others too.
pub fn send(subject: &Subject<'_>, entry: &OurEntry<'_>) -> Result<(), Box<Obstacle>> {
    let place = entry.hook.place();
    let failure = |problem: String| {
        let finding = Finding::problem(Topic::Probe, format!("{place}: {problem}"), FIX);
        let mut alike: Vec<_> = entry.source.wasmhook_entries().collect();
        alike.retain(|hook| hook.id() == entry.hook.id() || (hook.is_from_init() && entry.hook.is_from_init()));
        Box::new(Obstacle::stopping(Reach::hooks(alike), finding))
    };
    let command = entry.hook.command.as_deref().unwrap_or_default();
    let program = &entry.invocation.program;
    let Some(program_path) = locate_program(entry) else {
        return Err(failure(format!("the probe cannot start, since {program} is not found")));
    };

    // The settings may have come with a cloned repository, so nothing but wasmhook itself is started.
    let is_this_binary = program == "wasmhook" || program_path.canonicalize().ok() == std::env::current_exe().ok();
    let is_one_command = !command.contains([';', '|', '&', '`', '(', '<', '>', '\n']);
    let is_safe = is_as_init_writes_it(subject, entry, command) || (is_this_binary && is_one_command);
    if !is_safe {
        let message = format!("{place}: no probe was sent, since the entry starts more than this wasmhook");
        let finding = Finding::note(Topic::Probe, message, "Try it in the agent.");
        return Err(Box::new(Obstacle::remark(Reach::hooks([entry.hook]), finding)));
    }

    let reply = start(subject, entry, command).map_err(|error| failure(format!("the probe cannot start: {error}")))?;
    if reply.contains(&probe::receipt(&subject.catalog.dir)) {
        return Ok(());
    }
    let reply = cut_chars(reply.trim(), 300);
    Err(failure(format!("the probe was not refused; the entry said: {reply}")))
}

fn locate_program(entry: &OurEntry<'_>) -> Option<PathBuf> {
    let program = &entry.invocation.program;
    let in_usual_folder = || {
        let home = folders::home().unwrap_or_default();
        let path = USUAL_FOLDERS.join(":").replace("$HOME", &home.to_string_lossy());
        which::which_in(program, Some(path), "/").ok()
    };
    let extends_path = entry.hook.is_from_init() && entry.invocation.time_limit.is_some();
    which::which(program)
        .ok()
        .or_else(|| extends_path.then(in_usual_folder)?)
}

fn is_as_init_writes_it(subject: &Subject<'_>, entry: &OurEntry<'_>, command: &str) -> bool {
    let (Some(agent), Some(dir)) = (entry.invocation.agent, &entry.invocation.dir) else {
        return false;
    };
    let scope = match entry.source.origin {
        Origin::Project => subject.scope(),
        Origin::User | Origin::Managed => SettingsScope::User,
    };
    let registration = Registration {
        agent,
        scope: &scope,
        dir,
        require: entry.hook.requires_binary(),
        // Neither of these is compared.
        deadline: Duration::ZERO,
        fail_closed: false,
    };
    registration.writes(&EventName::PreToolUse, command)
}

/// Gives all that the entry printed.
fn start(subject: &Subject<'_>, entry: &OurEntry<'_>, command: &str) -> io::Result<String> {
    let agent = subject.agent;
    let root = agent.layout().root_expands_to.resolve(subject.start);
    let mut shell = os::process::shell(command);
    for other in AGENTS {
        let Some(variable) = other.layout().root_variable else {
            continue;
        };
        if *other == agent || Some(*other) == agent.also_runs_entries_of() {
            shell.env(variable, root);
        } else {
            shell.env_remove(variable);
        }
    }
    // An agent that names the project to its hooks also starts them there.
    let folder = agent.layout().root_variable.map_or(subject.start, |_| root);
    let mut child = shell
        .current_dir(folder)
        .env_remove("WASMHOOK_DIR")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        let payload = agent.shell_payload(entry.hook, probe::SESSION, subject.start, "true");
        // An entry that ends without reading shows in what it prints.
        writeln!(stdin, "{payload}").ok();
    }
    let output = child.wait_with_output()?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
