//! Copilot CLI.

mod settings;
mod startup;
pub(super) mod wire;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::claude::Claude;
use super::settings::json::{JsonSettings, read_source};
use super::settings::{
    Hook, Layout, ManagedSettings, Obstacle, Origin, SettingsError, SettingsFile, SettingsScope, Source, print_line,
};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, AgentRef, Event};
use crate::model::{Abilities, Answer, EventName, Tool};
use crate::util::json::Object;

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn recognize(&self, payload: &Object<'_>, event: &str) -> Option<Evidence> {
        if payload.has("sessionId") {
            return Some(Evidence::Certain);
        }
        // To Claude Code's entries it sends Claude Code's form, with a timestamp added.
        (payload.has("timestamp") || event.starts_with(char::is_lowercase)).then_some(Evidence::Possible)
    }

    fn also_runs_entries_of(&self) -> &'static [AgentRef] {
        &[&Claude]
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn guess_event(&self, payload: &Object<'_>) -> Option<&'static str> {
        wire::guess_event(payload)
    }

    fn refine_tool(&self, tool: &mut Tool, payload: &Object<'_>) {
        wire::refine_tool(tool, payload);
    }

    fn abilities(&self, event: &Event) -> Abilities {
        wire::abilities(event)
    }

    fn write_reply(&self, event: &Event, answer: &Answer) -> ReplyBody {
        wire::write_reply(event, answer)
    }

    /// Its variable names the top of the repository, and only the payload a subfolder.
    fn start_folder(&self, event: &Event) -> Option<PathBuf> {
        let cwd = event.cwd.as_ref().map(PathBuf::from);
        match self.layout().root_variable.and_then(crate::os::folders::from_env) {
            Some(top) if !cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&top)) => Some(top),
            _ => cwd,
        }
    }

    fn layout(&self) -> &'static Layout {
        &settings::LAYOUT
    }

    fn hook_files(&self, folder: &Path, _scope: &SettingsScope) -> Vec<PathBuf> {
        startup::hook_files(folder)
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        JsonSettings::open(path, &Self, &settings::FORMAT)
    }

    fn managed_settings(&self, root: &Path) -> Option<ManagedSettings> {
        Some(startup::managed_settings(root))
    }

    fn missing_events(&self) -> &'static [EventName] {
        &[EventName::PreSkillShellCommand]
    }

    /// Copilot logs standard error, and VS Code, which runs this entry too, shows the JSON's message.
    fn shell_to_tell(&self, event: &EventName, message: &str) -> String {
        format!("{} >&2; {}", print_line(message), Claude.shell_to_tell(event, message))
    }

    fn step_after_init(&self, scope: &SettingsScope) -> Option<&'static str> {
        scope
            .project()
            .is_some()
            .then_some("Trust this folder when Copilot or Cursor asks.")
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        startup::sources(start)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        read_source(path, origin, &Self, settings::format_of(path, origin))
    }

    fn obstacles(&self, start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::obstacles(start, sources)
    }

    fn shell_payload(&self, _hook: &Hook, session: &str, cwd: &Path, command: &str) -> Value {
        json!({ "sessionId": session, "cwd": cwd, "toolName": "bash", "toolArgs": { "command": command } })
    }
}
