//! Qwen Code.

mod settings;
mod startup;
mod wire;

use std::path::Path;

use super::settings::json::{JsonSettings, read_source};
use super::settings::{Layout, Obstacle, Origin, SettingsError, SettingsFile, Source};
use super::wire::{Evidence, ReplyBody, Vocabulary, path_readings};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName};
use crate::util::json::Object;

pub struct Qwen;

impl Agent for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    /// Others send one of these keys, and none sends both.
    fn recognize(&self, payload: &Object<'_>, _event: &str) -> Option<Evidence> {
        (payload.has("timestamp") && payload.has("permission_mode")).then_some(Evidence::Likely)
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn common_event(&self, native: &str, payload: &Object<'_>) -> EventName {
        wire::common_event(native, payload)
    }

    fn other_readings_of_path(&self, path: &str) -> Vec<String> {
        Vec::from_iter(path_readings::from_home(path))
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

    fn missing_events(&self) -> &'static [EventName] {
        &[EventName::PreSkillShellCommand]
    }

    fn timeout_cap_seconds(&self, event: &EventName) -> Option<u64> {
        (*event == EventName::SessionEnd).then_some(2)
    }

    fn events_to_tell_at(&self) -> &'static [EventName] {
        &[EventName::Stop]
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        startup::sources(start)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        let format = match origin {
            Origin::Project => &settings::FORMAT,
            Origin::User | Origin::Managed => &settings::OUTSIDE_PROJECT_FORMAT,
        };
        read_source(path, origin, &Self, format)
    }

    fn obstacles(&self, start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::obstacles(start, sources)
    }
}
