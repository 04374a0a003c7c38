//! Gemini CLI.

mod paths;
mod settings;
pub(super) mod startup;
mod wire;

use std::path::Path;

use super::settings::json::{JsonSettings, read_source};
use super::settings::{Layout, ManagedSettings, Obstacle, Origin, SettingsError, SettingsFile, SettingsScope, Source};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName, Tool};
use crate::util::json::Object;

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn recognize(&self, payload: &Object<'_>, event: &str) -> Option<Evidence> {
        let is_own_event = event.starts_with("Before") || event.starts_with("After");
        // Copilot sends both keys too, but only when it stops.
        let has_own_keys = payload.has("timestamp") && payload.has("transcript_path") && !event.ends_with("Stop");
        (is_own_event || has_own_keys).then_some(Evidence::Likely)
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn refine_tool(&self, tool: &mut Tool, payload: &Object<'_>) {
        wire::name_mcp_tool(tool, payload);
    }

    fn other_readings_of_path(&self, path: &str) -> Vec<String> {
        paths::other_readings(path)
    }

    fn find_path_fault(&self, event: &Event) -> Option<String> {
        paths::find_fault(event)
    }

    fn abilities(&self, event: &Event) -> Abilities {
        wire::abilities(event)
    }

    fn write_reply(&self, event: &Event, answer: &Answer) -> ReplyBody {
        wire::write_reply(event, answer)
    }

    fn layout(&self) -> &'static Layout {
        &settings::LAYOUT
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        JsonSettings::open(path, &Self, &settings::FORMAT)
    }

    fn managed_settings(&self, root: &Path) -> Option<ManagedSettings> {
        Some(startup::managed_settings(root))
    }

    fn missing_events(&self) -> &'static [EventName] {
        &[
            EventName::PreSkillShellCommand,
            EventName::PermissionRequest,
            EventName::PostToolUseFailure,
            EventName::SubagentStop,
        ]
    }

    fn step_after_init(&self, scope: &SettingsScope) -> Option<&'static str> {
        Some(match scope {
            SettingsScope::Project(_) => "Start gemini here, and trust the folder. Until then it runs no hooks.",
            SettingsScope::User => "Trust each folder that you start gemini in, or it drops your hooks there.",
            SettingsScope::Managed { .. } => {
                "Tell gemini's users to trust the folders that they work in. It runs no hooks in others."
            }
        })
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        startup::sources(start)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        read_source(path, origin, &Self, &settings::FORMAT)
    }

    fn obstacles(&self, start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::obstacles(start, sources)
    }
}
