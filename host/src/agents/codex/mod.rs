//! Codex CLI.

mod settings;
mod startup;
mod trust;
mod wire;

use std::path::Path;

use super::settings::json::{JsonSettings, read_source};
use super::settings::{Layout, ManagedSettings, Obstacle, Origin, SettingsError, SettingsFile, SettingsScope, Source};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName, Tool};
use crate::util::disk;
use crate::util::json::Object;

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn recognize(&self, payload: &Object<'_>, event: &str) -> Option<Evidence> {
        // Claude Code sends a `turn_id` too, at this one event.
        let is_claudes = EventName::from(event) == EventName::MessageDisplay;
        (payload.has("turn_id") && !is_claudes).then_some(Evidence::Possible)
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn refine_tool(&self, tool: &mut Tool, _payload: &Object<'_>) {
        tool.loses_hyphens = tool.is_mcp();
    }

    fn abilities(&self, event: &Event) -> Abilities {
        wire::abilities(event)
    }

    fn write_reply(&self, event: &Event, answer: &Answer) -> ReplyBody {
        wire::write_reply(event, answer)
    }

    /// Its payload's `cwd` is the folder of one command. The hook itself runs where the session does.
    fn start_folder(&self, _event: &Event) -> Option<std::path::PathBuf> {
        std::env::current_dir().ok()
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
            EventName::PostToolUseFailure,
            EventName::Notification,
        ]
    }

    fn timeout_cap_seconds(&self, event: &EventName) -> Option<u64> {
        (*event == EventName::SessionEnd).then_some(3)
    }

    fn step_after_init(&self, scope: &SettingsScope) -> Option<&'static str> {
        let needs_approval = !matches!(scope, SettingsScope::Managed { .. });
        needs_approval.then_some("Start codex and trust the entries under /hooks. Until then it skips them in silence.")
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        startup::sources(start)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        let format = if disk::has_extension(path, "toml") {
            &settings::TOML_FORMAT
        } else {
            &settings::FORMAT
        };
        read_source(path, origin, &Self, format)
    }

    fn obstacles(&self, start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::obstacles(start, sources)
    }

    fn fail_closed_setting(&self) -> Option<String> {
        settings::FORMAT.fail_closed_setting()
    }
}
