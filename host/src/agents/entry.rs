//! The hook entry that `init` writes, and reading one back.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Value, json};

use super::{Scope, git_root};
use crate::dialect;
use crate::model::{Agent, Moment};
use crate::os::folders;

const PREFIX: &str = "command -v wasmhook >/dev/null && exec ";
const MISSING: &str = "wasmhook is not installed, so its policies are not checked. Install it with: \
    cargo install --locked --git URL wasmhook (URL is its repository), or pipx install its wheel.";

/// How each agent's entry names the project, wherever in it the agent has moved to.
fn project_root(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => "$CLAUDE_PROJECT_DIR",
        Agent::Codex => "$(git rev-parse --show-toplevel 2>/dev/null || pwd)",
        Agent::Gemini => "${GEMINI_PROJECT_DIR}",
        Agent::Copilot => "$COPILOT_PROJECT_DIR",
        Agent::Cursor => "${CURSOR_PROJECT_DIR:-$PWD}",
    }
}

/// The folder that [`project_root`] expands to.
pub fn expanded_root(agent: Agent, root: &Path) -> &Path {
    git_root(root)
        .filter(|_| matches!(agent, Agent::Codex | Agent::Copilot))
        .unwrap_or(root)
}

/// All that decides what our entries for one agent hold.
pub struct Registration<'a> {
    pub agent: Agent,
    pub scope: &'a Scope,
    pub dir: &'a Path,
    pub deadline: Duration,
    pub fail_closed: bool,
    /// Without the binary, tools are refused.
    pub require: bool,
}

impl Registration<'_> {
    /// Claude Code's names for the events to register with an agent.
    pub fn events(agent: Agent) -> impl Iterator<Item = &'static str> {
        let lacks: &[&str] = match agent {
            Agent::Claude => &[],
            Agent::Codex | Agent::Copilot => &["PreSkillShellCommand"],
            Agent::Cursor => &["PreSkillShellCommand", "PermissionRequest"],
            Agent::Gemini => &["PreSkillShellCommand", "PermissionRequest", "SubagentStop"],
        };
        let all = [
            "PreToolUse",
            "PreSkillShellCommand",
            "PermissionRequest",
            "PostToolUse",
            "UserPromptSubmit",
            "Stop",
            "SubagentStop",
            "SessionStart",
        ];
        all.into_iter().filter(|event| !lacks.contains(event))
    }

    pub fn command(&self, event: &str) -> String {
        let Self { agent, scope, dir, .. } = self;
        let quote = |path: &Path| {
            shlex::try_quote(&path.to_string_lossy())
                .unwrap_or_default()
                .into_owned()
        };
        let below = if let Scope::Project(root) = scope {
            dir.strip_prefix(expanded_root(*agent, root)).ok()
        } else {
            None
        };
        let dir = match below {
            Some(below) if below.as_os_str() == quote(below).as_str() => {
                format!("\"{}/{}\"", project_root(*agent), below.display())
            }
            Some(below) => format!("\"{}\"/{}", project_root(*agent), quote(below)),
            None => quote(dir),
        };
        let before_tool = Moment::of(event) == Moment::BeforeTool;
        let missing = match agent {
            _ if before_tool && self.require => format!("echo '{MISSING}' >&2; exit 2"),
            Agent::Cursor if before_tool => format!("echo '{MISSING}' >&2; echo '{{}}'"),
            _ if !before_tool && event != "SessionStart" => "exit 0".into(),
            Agent::Copilot | Agent::Cursor => format!("echo '{MISSING}' >&2"),
            _ => format!("echo '{}'", json!({ "systemMessage": MISSING })),
        };
        format!(
            "{PREFIX}wasmhook run --dir {dir} --agent {agent} --event {}; {missing}",
            dialect::native_event(*agent, event)
        )
    }

    pub fn handler(&self, event: &str) -> Value {
        let (command, seconds) = (self.command(event), self.deadline.as_secs_f64().ceil() as u64 + 2);
        let mut handler = match self.agent {
            Agent::Claude | Agent::Codex => json!({ "type": "command", "command": command, "timeout": seconds }),
            Agent::Gemini => json!({ "type": "command", "command": command, "timeout": seconds * 1000 }),
            Agent::Copilot => json!({ "type": "command", "bash": command, "timeoutSec": seconds }),
            Agent::Cursor => json!({ "command": command, "timeout": seconds }),
        };
        if let Some((key, value)) =
            fail_closed_switch(self.agent).filter(|_| self.fail_closed && Moment::of(event).precedes_tool())
        {
            handler[key] = value;
        }
        handler
    }
}

pub fn fail_closed_switch(agent: Agent) -> Option<(&'static str, Value)> {
    match agent {
        Agent::Claude | Agent::Codex => Some(("onFailure", "block".into())),
        Agent::Cursor => Some(("failClosed", true.into())),
        Agent::Gemini | Agent::Copilot => None,
    }
}

/// Whether `init` wrote this command.
pub fn is_ours(command: &str) -> bool {
    command
        .strip_prefix(PREFIX)
        .is_some_and(|rest| rest.starts_with("wasmhook run "))
}

/// A command that starts `wasmhook run`, written by `init` or by hand.
pub struct Invocation {
    pub program: String,
    /// `None` if the command names none and the user has no config folder.
    pub dir: Option<PathBuf>,
    /// The directory depends on where the agent happens to be.
    pub relative: bool,
    pub agent: Option<Agent>,
}

impl Invocation {
    pub fn read(command: &str, scope: &Scope) -> Option<Self> {
        let mut command = command
            .strip_prefix(PREFIX)
            .unwrap_or(command)
            .replace("${CLAUDE_PROJECT_DIR}", project_root(Agent::Claude));
        // Marks stand in for folders until the words are split, since a folder's name may hold anything.
        let mut folders = vec![("${HOME}", folders::home()), ("$HOME", folders::home())];
        if let Scope::Project(root) = scope {
            folders.extend(Agent::ALL.map(|agent| (project_root(agent), Some(expanded_root(agent, root).to_owned()))));
        }
        let mark = |index: usize| format!("\u{1}{index}\u{1}");
        for (index, (expression, _)) in folders.iter().enumerate() {
            command = command.replace(expression, &mark(index));
        }
        let expand = |word: String| {
            let word = folders.iter().enumerate().fold(word, |word, (index, (_, folder))| {
                word.replace(&mark(index), &folder.clone().unwrap_or_default().to_string_lossy())
            });
            word.strip_prefix("~/")
                .and_then(|rest| Some(folders::home()?.join(rest).to_string_lossy().into()))
                .unwrap_or(word)
        };
        let words: Vec<String> = shlex::Shlex::new(&command).map(expand).collect();
        let [program, run, flags @ ..] = words.as_slice() else {
            return None;
        };
        if Path::new(program).file_name()? != "wasmhook" || run.trim_end_matches(';') != "run" {
            return None;
        }
        let flag = |name: &str| {
            let apart = flags
                .windows(2)
                .find(|pair| pair[0] == name)
                .map(|pair| pair[1].as_str());
            apart.or_else(|| flags.iter().find_map(|flag| flag.strip_prefix(name)?.strip_prefix('=')))
        };
        let dir = flag("--dir")
            .map(PathBuf::from)
            .or_else(|| folders::from_env("WASMHOOK_DIR"))
            .or_else(|| folders::config().ok());
        let relative = dir.as_ref().is_some_and(|dir| dir.is_relative());
        let dir = dir.map(|dir| {
            if let Scope::Project(root) = scope {
                root.join(dir)
            } else {
                dir
            }
        });
        let dir = dir.map(|dir| dir.canonicalize().unwrap_or(dir));
        Some(Self {
            program: program.clone(),
            dir,
            relative,
            agent: flag("--agent").and_then(|name| Agent::from_str(name, false).ok()),
        })
    }
}
