//! The command lines of `run` and `wrap`, the two commands that agents start.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Parser, ValueEnum};

use crate::agents::AgentRef;
use crate::agents::wire::Hints;
use crate::hook::{BadRequest, Request};
use crate::model::{Mode, OnFailure};
use crate::pipeline::Script;
use crate::util::units::parse_duration;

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
    #[arg(long, value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Run and audit it, but change nothing
    #[arg(long)]
    observe: bool,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Whether the arguments after the program's name are those of a hook call.
pub fn is_hook_call(arguments: &[OsString]) -> bool {
    let is_hook_command = arguments
        .first()
        .is_some_and(|command| command == "run" || command == "wrap");
    is_hook_command && !own_flags(arguments).any(|flag| flag == "--help" || flag == "-h")
}

/// Parses only the one command, which is much cheaper than building them all.
pub fn read_request(arguments: &[OsString]) -> Result<Request, BadRequest> {
    let parsed = if arguments[0] == "run" {
        RunArgs::try_parse_from(arguments).map(|args| args.into_request(None))
    } else {
        WrapArgs::try_parse_from(arguments).map(WrapArgs::into_request)
    };
    parsed.map_err(|error| bad_request(arguments, &error))
}

impl RunArgs {
    fn into_request(self, script: Option<Script>) -> Request {
        let from_environment = || {
            std::env::var_os("WASMHOOK_DIR")
                .filter(|dir| !dir.is_empty())
                .map(PathBuf::from)
        };
        Request {
            dir: self.dir.or_else(from_environment),
            hints: Hints {
                agent: self.agent,
                event: self.event,
            },
            script,
        }
    }
}

impl WrapArgs {
    fn into_request(self) -> Request {
        let given_name = self.name.filter(|name| !name.is_empty());
        self.call.into_request(Some(Script {
            name: given_name.unwrap_or_else(|| script_name(&self.command)),
            command: self.command,
            mode: if self.observe { Mode::Observe } else { Mode::Enforce },
            on_failure: self.on_failure,
            timeout: self.timeout,
        }))
    }
}

/// The agent must still get its reply in its own form, so the two flags that say which are picked out by hand.
fn bad_request(arguments: &[OsString], error: &clap::Error) -> BadRequest {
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
    let message = error.to_string();
    let first_paragraph = message.split("\n\n").next().unwrap_or_default();
    BadRequest {
        problem: first_paragraph.trim_start_matches("error: ").into(),
        hints,
    }
}

/// What follows `--` is the wrapped script's.
fn own_flags(arguments: &[OsString]) -> impl Iterator<Item = &OsString> {
    arguments.iter().take_while(|argument| *argument != "--")
}

/// The script, and not the interpreter that runs it.
fn script_name(command: &[OsString]) -> String {
    let file_name = |word: &OsString| {
        Path::new(word)
            .file_name()
            .unwrap_or(word)
            .to_string_lossy()
            .into_owned()
    };
    for name in command.iter().map(file_name) {
        let code_follows = name == "-c" || name == "-e";
        if code_follows {
            break;
        }
        let is_option_or_assignment = name.starts_with('-') || name.contains('=');
        if !is_option_or_assignment && !runs_scripts(&name) {
            return name;
        }
    }
    command.first().map(file_name).unwrap_or_default()
}

fn runs_scripts(name: &str) -> bool {
    let is_python = name.starts_with("python") && !name.ends_with(".py");
    is_python
        || matches!(
            name,
            "env" | "sh" | "bash" | "zsh" | "node" | "ruby" | "perl" | "uv" | "run"
        )
}
