//! Claude Code. Its names for events and tools are the common ones, and other agents copy much of its wire format.

mod devin;
mod settings;
pub(super) mod startup;
pub(super) mod wire;

use std::path::{Path, PathBuf};

use super::settings::json::{JsonSettings, read_source};
use super::settings::{Layout, ManagedSettings, Obstacle, Origin, SettingsError, SettingsFile, SettingsScope, Source};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName, Tool};
use crate::util::json::Object;

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    /// Its payloads have no mark that the others' lack.
    fn recognize(&self, _payload: &Object<'_>, _event: &str) -> Option<Evidence> {
        None
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn refine_tool(&self, tool: &mut Tool, _payload: &Object<'_>) {
        devin::rename_tool(tool);
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let abilities = wire::abilities(event);
        if devin::is_caller(event) {
            return devin::narrow(abilities);
        }
        abilities
    }

    fn write_reply(&self, event: &Event, answer: &Answer) -> ReplyBody {
        wire::write_reply(event, answer)
    }

    fn layout(&self) -> &'static Layout {
        &settings::LAYOUT
    }

    fn hook_files(&self, folder: &Path, scope: &SettingsScope) -> Vec<PathBuf> {
        let mut files = vec![folder.join(settings::LAYOUT.entries_file)];
        if scope.project().is_some() {
            files.push(folder.join(settings::LOCAL_FILE));
        }
        files
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        JsonSettings::open(path, &Self, &settings::FORMAT)
    }

    fn managed_settings(&self, root: &Path) -> Option<ManagedSettings> {
        Some(startup::managed_settings(root))
    }

    fn missing_events(&self) -> &'static [EventName] {
        &[]
    }

    fn timeout_cap_seconds(&self, event: &EventName) -> Option<u64> {
        (*event == EventName::SessionEnd).then_some(60)
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        Source::read_all(&Self, startup::files(start))
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        let format = match origin {
            Origin::Managed => &settings::MANAGED_FORMAT,
            Origin::User | Origin::Project => &settings::FORMAT,
        };
        read_source(path, origin, &Self, format)
    }

    fn obstacles(&self, _start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::off_switches(sources)
    }

    fn fail_closed_setting(&self) -> Option<String> {
        settings::FORMAT.fail_closed_setting()
    }

    fn has_every_event(&self) -> bool {
        true
    }

    fn matcher_excludes(&self, matcher: &str, tool_patterns: &[String]) -> bool {
        settings::matcher_excludes(matcher, tool_patterns)
    }
}
