//! Factory Droid.

mod settings;
mod startup;
mod wire;

use std::path::{Path, PathBuf};

use super::settings::json::{JsonSettings, read_source};
use super::settings::{Layout, Obstacle, Origin, SettingsError, SettingsFile, SettingsScope, Source};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName, Tool};
use crate::util::json::Object;

pub struct Droid;

impl Agent for Droid {
    fn name(&self) -> &'static str {
        "droid"
    }

    /// It has no key of its own.
    fn recognize(&self, payload: &Object<'_>, _event: &str) -> Option<Evidence> {
        let transcript = payload.text("transcript_path")?;
        transcript.contains("/.factory/sessions/").then_some(Evidence::Likely)
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn refine_tool(&self, tool: &mut Tool, _payload: &Object<'_>) {
        wire::refine_tool(tool);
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

    fn entries_file(&self, folder: &Path) -> PathBuf {
        settings::entries_file(folder)
    }

    fn hook_files(&self, folder: &Path, _scope: &SettingsScope) -> Vec<PathBuf> {
        settings::FILES.iter().map(|name| folder.join(name)).collect()
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        JsonSettings::open(path, &Self, settings::format_of(path))
    }

    fn check_before_init(&self, file: &Path) -> Result<(), SettingsError> {
        settings::check_that_no_hook_gets_hidden(file)
    }

    fn missing_events(&self) -> &'static [EventName] {
        &[
            EventName::PreSkillShellCommand,
            EventName::PermissionRequest,
            EventName::PostToolUseFailure,
        ]
    }

    /// A second later it gives up, and ends with an error.
    fn timeout_cap_seconds(&self, event: &EventName) -> Option<u64> {
        (*event == EventName::SessionEnd).then_some(20)
    }

    fn events_to_tell_at(&self) -> &'static [EventName] {
        &[EventName::Stop]
    }

    fn step_after_init(&self, _scope: &SettingsScope) -> Option<&'static str> {
        Some("Trust each folder when droid asks. Until then, only `droid exec` runs hooks there.")
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        startup::sources(start)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        read_source(path, origin, &Self, settings::format_of(path))
    }

    fn obstacles(&self, start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::obstacles(start, sources)
    }
}
