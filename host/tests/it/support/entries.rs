//! Starting the entries that `init` writes, as Claude Code does.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{Machine, Ran, with};

pub const NO_NPM: &str =
    "module = 'builtin:rules'\n[[settings.rule]]\nname = 'no-npm'\ncommand = 'npm'\ndeny = 'Use pnpm.'\n";
const GIT_IDENTITY: &str = "git config --global user.name t; git config --global user.email t@example.com";

#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Project,
    User,
}

impl Machine {
    /// A repository with one commit and a subfolder `web`, after `init` and `init --user`. Nothing of that is committed.
    pub fn with_both_entries(self, agent: &str) -> Self {
        std::fs::remove_dir_all(&self.dir).unwrap();
        self.sh(&format!(
            "{GIT_IDENTITY}; git init -q -b main; mkdir web; touch web/index.html; git add -A; git commit -qm first
             wasmhook init --bare --agent {agent}; wasmhook init --user --bare --agent {agent}"
        ));
        self
    }

    /// Adds a linked worktree beside the project.
    pub fn worktree(&self, name: &str) -> PathBuf {
        self.sh(&format!("git worktree add -q ../{name}"));
        self.project.with_file_name(name)
    }

    pub fn users_dir(&self) -> PathBuf {
        self.home.join(".config/wasmhook")
    }

    pub fn entry_text(&self, entry: Entry, event: &str) -> String {
        let folder = match entry {
            Entry::Project => &self.project,
            Entry::User => &self.home,
        };
        let text = std::fs::read_to_string(folder.join(".claude/settings.json")).unwrap();
        let settings: Value = serde_json::from_str(&text).unwrap();
        settings["hooks"][event][0]["hooks"][0]["command"]
            .as_str()
            .unwrap()
            .into()
    }

    /// The shell in which a session that started in `folder` runs an entry.
    pub fn entry_shell(&self, entry_text: &str, folder: &Path) -> Command {
        let mut shell = self.command("/bin/sh");
        shell
            .args(["-c", entry_text])
            .current_dir(folder)
            .env("CLAUDE_PROJECT_DIR", folder);
        shell
    }

    pub fn fire_text(&self, entry_text: &str, folder: &Path, payload: &Value) -> Ran {
        let payload = with(json!({ "cwd": folder.to_string_lossy() }), payload.clone());
        Ran::start(
            &mut self.entry_shell(entry_text, folder),
            payload.to_string().as_bytes(),
        )
    }

    pub fn fire_in(&self, entry: Entry, folder: &Path, payload: &Value) -> Ran {
        let text = self.entry_text(entry, payload["hook_event_name"].as_str().unwrap());
        self.fire_text(&text, folder, payload)
    }

    pub fn fire(&self, entry: Entry, payload: &Value) -> Ran {
        self.fire_in(entry, &self.project, payload)
    }
}

/// A payload that has no tool.
pub fn event(name: &str) -> Value {
    json!({ "session_id": "s1", "hook_event_name": name, "prompt": "hello" })
}

/// The command between backticks that starts with these words.
#[track_caller]
pub fn hinted(message: &str, start: &str) -> String {
    let mut commands = message.split('`').skip(1).step_by(2);
    let found = commands.find(|command| command.starts_with(start));
    found.unwrap_or_else(|| panic!("no `{start}` in: {message}")).into()
}
