//! Codex CLI.

mod settings;
mod trust;
mod wire;

use std::path::Path;

use super::settings::json::JsonSettings;
use super::settings::{Hook, Layout, OffSwitch, SettingsError, SettingsFile, SettingsScope};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName, Findings, Tool};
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

    fn missing_events(&self) -> &'static [EventName] {
        &[EventName::PreSkillShellCommand]
    }

    fn step_after_init(&self, _scope: &SettingsScope) -> Option<&'static str> {
        Some("Start codex and trust the entries under /hooks. Until then it skips them in silence.")
    }

    /// Its switch is in `config.toml`, which `check_trust` reads.
    fn off_switches(&self) -> &'static [OffSwitch] {
        &[]
    }

    fn check_trust(&self, our_hooks: &[&Hook], _project: Option<&Path>, findings: &mut Findings) {
        trust::check(our_hooks, findings);
    }
}
