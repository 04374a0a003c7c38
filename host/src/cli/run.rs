//! `run` and `wrap`, the two commands that agents start.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};

use crate::agents;
use crate::agents::AgentRef;
use crate::agents::wire::{self, Hints};
use crate::hook::{self, Call, Script, last_resort};
use crate::model::{Answer, OnFailure, Reply};

/// Judge one hook call from standard input, and exit 0 or 2
#[derive(Parser)]
#[command(name = "run", after_help = "Example:\n  wasmhook run --dir .wasmhook < payload.json")]
pub struct RunArgs {
    /// The policy directory [default: WASMHOOK_DIR, else wasmhook/ in your config folder]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The agent's dialect [default: told from the payload]
    #[arg(long)]
    agent: Option<AgentRef>,
    /// The event, for a payload that names none [default: PreToolUse]
    #[arg(long)]
    event: Option<String>,
}

/// Run an existing hook script under the timeout, the failure gate and the audit log. It is not sandboxed
#[derive(Parser)]
#[command(
    name = "wrap",
    after_help = "Example:\n  wasmhook wrap --on-failure block --timeout 2s -- ./pre-bash.sh"
)]
pub struct WrapArgs {
    #[command(flatten)]
    call: RunArgs,
    /// Its hookName in the audit log [default: the script's file name]
    #[arg(long)]
    name: Option<String>,
    /// What its failure means [default: as in wasmhook.toml]
    #[arg(long)]
    on_failure: Option<OnFailure>,
    /// How long it may run [default: what the deadline allows]
    #[arg(long, value_parser = crate::util::units::parse_duration)]
    timeout: Option<Duration>,
    /// Run and audit it, but change nothing
    #[arg(long)]
    observe: bool,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn own_flags(arguments: &[OsString]) -> impl Iterator<Item = &OsString> {
    arguments.iter().take_while(|argument| *argument != "--")
}

pub fn asks_for_help(arguments: &[OsString]) -> bool {
    own_flags(arguments).any(|argument| argument == "--help" || argument == "-h")
}

/// Parses only the one command, which is much cheaper than building them all.
pub fn hook(arguments: &[OsString]) -> Reply {
    let parsed = match arguments[1] == "run" {
        true => RunArgs::try_parse_from(&arguments[1..]).map(|args| (args, None)),
        false => WrapArgs::try_parse_from(&arguments[1..]).map(|args| {
            let WrapArgs {
                call,
                name,
                on_failure,
                timeout,
                observe,
                command,
            } = args;
            let name = name
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| script_name(&command));
            (
                call,
                Some(Script {
                    name,
                    command,
                    on_failure,
                    timeout,
                    observe,
                }),
            )
        }),
    };
    let (RunArgs { dir, agent, event }, script) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return bad_flags(arguments, &error),
    };
    let dir = dir.or_else(|| {
        std::env::var_os("WASMHOOK_DIR")
            .filter(|dir| !dir.is_empty())
            .map(PathBuf::from)
    });
    let timeout = script.as_ref().and_then(|script| script.timeout);
    // Never dropped: the process is about to end, and unmapping guests takes time.
    let call = Box::leak(Box::new(Call::begin(dir, &Hints { agent, event }, timeout)));
    let borrowed = agent.is_some_and(|agent| agent != call.event.agent);
    let reply = match &script {
        Some(script) => hook::wrap(call, script),
        None if borrowed
            && agents::settings::has_own_entry(&call.event, &call.catalog.dir, agent.unwrap_or_default()) =>
        {
            Ok(wire::render(&call.event, &Answer::default()))
        }
        None => hook::run(call),
    };
    reply.unwrap_or_else(|error| last_resort::breakdown(&call.event, last_resort::would_block(), &error.to_string()))
}

/// The script, and not the interpreter that runs it.
fn script_name(command: &[OsString]) -> String {
    let names = || {
        command
            .iter()
            .map(|word| Path::new(word).file_name().unwrap_or(word).to_string_lossy())
    };
    let runs_scripts = |name: &str| {
        ["env", "sh", "bash", "zsh", "node", "ruby", "perl", "uv", "run"].contains(&name)
            || name.starts_with("python") && !name.ends_with(".py")
    };
    let script = names()
        .take_while(|name| name != "-c" && name != "-e")
        .find(|name| !runs_scripts(name) && !name.starts_with('-') && !name.contains('='));
    script.or_else(|| names().next()).unwrap_or_default().into()
}

fn bad_flags(arguments: &[OsString], error: &clap::Error) -> Reply {
    let flag = |name: &str| {
        own_flags(arguments)
            .skip_while(|argument| *argument != name)
            .nth(1)?
            .to_str()
    };
    let hints = Hints {
        agent: flag("--agent").and_then(|name| AgentRef::from_str(name, true).ok()),
        event: flag("--event").map(String::from),
    };
    let event = hook::read_event(&hints, Some(Instant::now() + Duration::from_secs(2)));
    let problem = error.to_string();
    let problem = problem
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    last_resort::breakdown(
        &event,
        true,
        &format!("its command line is wrong: {problem}. A person must mend the hook entry."),
    )
}
