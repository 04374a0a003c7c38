//! Starts our own entry as the agent would, to see that it reaches wasmhook and this directory.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::Findings;
use super::entries::Ours;
use super::schema::place;
use crate::agents::{self, PROBE_SESSION, Registration, Scope};
use crate::model::Agent;
use crate::util::text::cut_chars;

pub fn send(entry: &Ours<'_>, dir: &Path, findings: &mut Findings) {
    let (agent, at) = (entry.settings.agent, place(entry.settings, &entry.hook));
    let command = entry.hook.command().unwrap_or_default();
    let fix = "Put wasmhook on the PATH that the agent starts with, and run `wasmhook init`.";
    let Ok(program) = which::which(&entry.invocation.program) else {
        return findings.problem(
            "probe",
            format!(
                "{at}: the probe cannot start, since {} is not found",
                entry.invocation.program
            ),
            fix,
        );
    };
    // The settings may have come with a cloned repository, so nothing but wasmhook itself is started.
    let written = |require| Registration {
        agent,
        scope: entry.scope,
        dir,
        deadline: Duration::ZERO,
        fail_closed: false,
        require,
    };
    let by_init = [false, true]
        .into_iter()
        .any(|require| written(require).command("PreToolUse") == command);
    let is_us = entry.invocation.program == "wasmhook" || program.canonicalize().ok() == std::env::current_exe().ok();
    if !(by_init || is_us && !command.contains([';', '|', '&', '`', '(', '<', '>', '\n'])) {
        return findings.note(
            "probe",
            format!("{at}: no probe was sent, since the entry starts more than this wasmhook"),
            "Try it in the agent.",
        );
    }
    match start(entry, command) {
        Ok(reply) if reply.contains(&agents::probe_answer(dir)) => findings.ok(
            "probe",
            format!("{agent}'s entry reaches wasmhook, and its refusal comes back"),
        ),
        Ok(reply) => findings.problem(
            "probe",
            format!(
                "{at}: the probe was not refused; the entry said: {}",
                cut_chars(reply.trim(), 300)
            ),
            fix,
        ),
        Err(error) => findings.problem("probe", format!("{at}: the probe cannot start: {error}"), fix),
    }
}

fn start(entry: &Ours<'_>, command: &str) -> io::Result<String> {
    let agent = entry.settings.agent;
    let root = match entry.scope {
        Scope::Project(root) => agents::expanded_root(agent, root).to_owned(),
        Scope::User => std::env::current_dir()?,
    };
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", command])
        .current_dir(&root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    shell
        .env_remove("WASMHOOK_DIR")
        .env(format!("{}_PROJECT_DIR", agent.to_string().to_uppercase()), &root);
    let input = json!({ "command": "true" });
    let payload = match agent {
        Agent::Copilot => json!({ "sessionId": PROBE_SESSION, "cwd": root, "toolName": "bash", "toolArgs": input }),
        _ => {
            json!({ "session_id": PROBE_SESSION, "cwd": root, "hook_event_name": entry.hook.event, "tool_name": "Bash", "tool_input": input })
        }
    };
    let mut child = shell.spawn()?;
    _ = child.stdin.take().map(|mut stdin| writeln!(stdin, "{payload}"));
    let output = child.wait_with_output()?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
