//! VS Code's own agent. It runs Copilot CLI's entries, and Claude Code's if told to, but speaks neither's dialect.
//!
//! All of this follows its source, and has not been tried against the editor.

mod startup;
mod wire;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::claude::Claude;
use super::copilot::Copilot;
use super::settings::{Hook, Layout, Obstacle, Origin, SettingsError, SettingsFile, Source};
use super::wire::{Evidence, ReplyBody, Vocabulary, path_readings};
use super::{Agent, AgentRef, Event};
use crate::model::{Abilities, Answer, EventName, Tool};
use crate::util::json::Object;

pub struct VsCode;

impl Agent for VsCode {
    fn name(&self) -> &'static str {
        "vscode"
    }

    fn recognize(&self, payload: &Object<'_>, _event: &str) -> Option<Evidence> {
        wire::recognize(payload)
    }

    fn also_runs_entries_of(&self) -> &'static [AgentRef] {
        &[&Copilot, &Claude]
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn refine_tool(&self, tool: &mut Tool, _payload: &Object<'_>) {
        wire::refine_tool(tool);
    }

    fn flatten_input(&self, tool: &Tool, input: &str) -> Option<Value> {
        wire::flatten_input(tool, input)
    }

    fn other_readings_of_path(&self, path: &str) -> Vec<String> {
        Vec::from_iter(path_readings::from_url(path))
    }

    fn abilities(&self, event: &Event) -> Abilities {
        wire::abilities(event)
    }

    fn write_reply(&self, event: &Event, answer: &Answer) -> ReplyBody {
        wire::write_reply(event, answer)
    }

    fn layout(&self) -> &'static Layout {
        &startup::LAYOUT
    }

    fn sign_on_machine(&self) -> Option<PathBuf> {
        startup::chat_storage()
    }

    fn relies_on_entries_of(&self) -> Option<AgentRef> {
        Some(&Copilot)
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        Copilot.open_settings(path)
    }

    fn missing_events(&self) -> &'static [EventName] {
        &[
            EventName::PreSkillShellCommand,
            EventName::PermissionRequest,
            EventName::PostToolUseFailure,
            EventName::SessionEnd,
            EventName::Notification,
        ]
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        startup::sources(start)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        let mut source = Copilot.read_settings(path, origin);
        source.hooks.retain(|hook| {
            let event = self.vocabulary().common_event(&hook.event);
            !self.missing_events().contains(&event)
        });
        source
    }

    fn obstacles(&self, start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::obstacles(start, sources)
    }

    fn shell_payload(&self, _hook: &Hook, session: &str, cwd: &Path, command: &str) -> Value {
        json!({
            "timestamp": "2026-01-01T00:00:00.000Z",
            "hook_event_name": "PreToolUse",
            "session_id": session,
            "tool_name": "run_in_terminal",
            "tool_input": { "command": command },
            "cwd": cwd,
        })
    }
}
