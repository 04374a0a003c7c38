//! Starts our own entry as the agent would, to see that it reaches wasmhook and this directory.

use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::entries::OurEntry;
use crate::agents::settings::Registration;
use crate::agents::{AgentRef, probe};
use crate::model::{EventName, Findings, Topic};
use crate::os;
use crate::util::text::cut_chars;

const FIX: &str = "Put wasmhook on the PATH that the agent starts with, and run `wasmhook init`.";

pub fn send(agent: AgentRef, entry: &OurEntry<'_>, dir: &Path, findings: &mut Findings) {
    let place = entry.hook.place();
    let command = entry.hook.command.as_deref().unwrap_or_default();
    let program = &entry.invocation.program;
    let Ok(program_path) = which::which(program) else {
        findings.problem(
            Topic::Probe,
            format!("{place}: the probe cannot start, since {program} is not found"),
            FIX,
        );
        return;
    };

    // The settings may have come with a cloned repository, so nothing but wasmhook itself is started.
    let is_this_binary = program == "wasmhook" || program_path.canonicalize().ok() == std::env::current_exe().ok();
    let is_one_command = !command.contains([';', '|', '&', '`', '(', '<', '>', '\n']);
    let is_safe = is_as_init_writes_it(agent, entry, dir, command) || (is_this_binary && is_one_command);
    if !is_safe {
        let message = format!("{place}: no probe was sent, since the entry starts more than this wasmhook");
        findings.note(Topic::Probe, message, "Try it in the agent.");
        return;
    }

    match start(agent, entry, command) {
        Ok(reply) if reply.contains(&probe::receipt(dir)) => {
            findings.ok(
                Topic::Probe,
                format!("{agent}'s entry reaches wasmhook, and its refusal comes back"),
            );
        }
        Ok(reply) => {
            let reply = cut_chars(reply.trim(), 300);
            findings.problem(
                Topic::Probe,
                format!("{place}: the probe was not refused; the entry said: {reply}"),
                FIX,
            );
        }
        Err(error) => findings.problem(Topic::Probe, format!("{place}: the probe cannot start: {error}"), FIX),
    }
}

fn is_as_init_writes_it(agent: AgentRef, entry: &OurEntry<'_>, dir: &Path, command: &str) -> bool {
    let registration = Registration {
        agent,
        scope: entry.scope,
        dir,
        require: entry.hook.requires_binary(),
        // Neither of these is compared.
        deadline: Duration::ZERO,
        fail_closed: false,
    };
    registration.writes(&EventName::PreToolUse, command)
}

/// Gives all that the entry printed.
fn start(agent: AgentRef, entry: &OurEntry<'_>, command: &str) -> io::Result<String> {
    let root = match entry.scope.project() {
        Some(project) => agent.layout().root_expands_to.resolve(project).to_owned(),
        None => std::env::current_dir()?,
    };
    let mut shell = os::process::shell(command);
    if let Some(variable) = agent.layout().root_variable {
        shell.env(variable, &root);
    }
    let mut child = shell
        .current_dir(&root)
        .env_remove("WASMHOOK_DIR")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        let payload = agent.shell_payload(&entry.hook, probe::SESSION, &root, "true");
        // An entry that ends without reading shows in what it prints.
        writeln!(stdin, "{payload}").ok();
    }
    let output = child.wait_with_output()?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
