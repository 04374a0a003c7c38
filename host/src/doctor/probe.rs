//! Starts our own entry as the agent would, to see that it reaches wasmhook and this directory.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use super::entries::OurEntry;
use super::examination::Subject;
use crate::agents::settings::{Obstacle, Origin, Reach, Registration, SettingsScope, search_path};
use crate::agents::{AGENTS, probe};
use crate::model::{EventName, Finding, Topic};
use crate::os;
use crate::util::text::cut_chars;

const FIX: &str = "Put wasmhook on the PATH that the agent starts with, and run `wasmhook init`.";

/// What an entry would start.
enum Program {
    /// It is on the person's own PATH, or in a folder that installers use.
    Installed,
    /// The entry names its place, or finds it among the project's dependencies.
    At(PathBuf),
}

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
    // No clone can have brought the administrator's entries, and they say themselves where the binary is.
    if entry.source.origin != Origin::Managed || !entry.hook.is_from_init() {
        let scope = match entry.source.origin {
            Origin::Project => subject.scope(),
            Origin::User | Origin::Managed => SettingsScope::User,
        };
        let registration = as_init_would_register(entry, &scope);
        let Some(program) = locate_program(entry, registration.as_ref()) else {
            let program = &entry.invocation.program;
            return Err(failure(format!("the probe cannot start, since {program} is not found")));
        };
        if !program.is_wasmhook() || !starts_one_program(command, registration.as_ref()) {
            let message = format!("{place}: no probe was sent, since the entry starts more than this wasmhook");
            let finding = Finding::note(Topic::Probe, message, "Try it in the agent.");
            return Err(Box::new(Obstacle::remark(Reach::hooks([entry.hook]), finding)));
        }
    }

    let reply = start(subject, entry, command).map_err(|error| failure(format!("the probe cannot start: {error}")))?;
    if reply.contains(&probe::receipt(&subject.catalog.dir)) {
        return Ok(());
    }
    let reply = cut_chars(reply.trim(), 300);
    Err(failure(format!("the probe was not refused; the entry said: {reply}")))
}

/// The settings may have come with a cloned repository, so nothing but wasmhook itself is started.
fn starts_one_program(command: &str, registration: Option<&Registration<'_>>) -> bool {
    let is_one_command = !command.contains([';', '|', '&', '`', '(', '<', '>', '\n']);
    is_one_command || registration.is_some_and(|ours| ours.writes(&EventName::PreToolUse, command))
}

impl Program {
    fn is_wasmhook(&self) -> bool {
        let Self::At(path) = self else { return true };
        let this_binary = std::env::current_exe().and_then(|path| path.canonicalize());
        path.canonicalize()
            .is_ok_and(|path| this_binary.is_ok_and(|this| this == path))
    }
}

fn locate_program(entry: &OurEntry<'_>, registration: Option<&Registration<'_>>) -> Option<Program> {
    let program = &entry.invocation.program;
    if program != "wasmhook" {
        return which::which(program).ok().map(Program::At);
    }
    if search_path::is_on_path_of_person() {
        return Some(Program::Installed);
    }
    // Entries of release 0.1, and those written by hand, look no further.
    if !entry.hook.is_from_init() || entry.invocation.time_limit.is_none() {
        return None;
    }
    if search_path::is_in_usual_folder() {
        return Some(Program::Installed);
    }
    search_path::dependency_in(registration?.project()?).map(Program::At)
}

fn as_init_would_register<'a>(entry: &'a OurEntry<'_>, scope: &'a SettingsScope) -> Option<Registration<'a>> {
    Some(Registration {
        agent: entry.invocation.agent?,
        scope,
        dir: entry.invocation.dir.as_deref()?,
        // None of these is compared.
        require: false,
        deadline: Duration::ZERO,
        fail_closed: false,
        install_hint: None,
    })
}

/// Gives all that the entry printed.
fn start(subject: &Subject<'_>, entry: &OurEntry<'_>, command: &str) -> io::Result<String> {
    let agent = subject.agent;
    let root = agent.layout().root_expands_to.resolve(subject.start);
    let mut shell = os::process::shell(command);
    for variable in AGENTS.iter().filter_map(|any| any.layout().root_variable) {
        shell.env_remove(variable);
    }
    // An agent that sets a variable of its own also sets those of the entries that it borrows.
    if let Some(own) = agent.layout().root_variable {
        let borrowed = agent.also_runs_entries_of().iter();
        for variable in borrowed.filter_map(|other| other.layout().root_variable).chain([own]) {
            shell.env(variable, root);
        }
    }
    // An agent that names the project to its hooks also starts them there.
    let folder = agent.layout().root_variable.map_or(subject.start, |_| root);
    let mut child = shell
        .current_dir(folder)
        .env("PATH", search_path::of_person())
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
