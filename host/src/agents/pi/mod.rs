//! Pi, through a plugin, which it calls an extension.

mod startup;
mod wire;

use std::path::{Path, PathBuf};

use super::plugin::{self, PluginFile};
use super::settings::{Layout, Obstacle, Origin, SettingsError, SettingsFile, SettingsScope, Source};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName, Moment, Tool};
use crate::util::json::Object;

const PLUGIN: &str = include_str!("plugin.js");

pub struct Pi;

impl Agent for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn recognize(&self, payload: &Object<'_>, _event: &str) -> Option<Evidence> {
        plugin::wire::recognize(self.name(), payload)
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
    }

    fn refine_tool(&self, tool: &mut Tool, _payload: &Object<'_>) {
        tool.loses_hyphens = tool.is_mcp();
    }

    fn other_readings_of_path(&self, path: &str) -> Vec<String> {
        wire::other_readings(path)
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let mut abilities = plugin::wire::abilities(event);
        abilities.block |= event.moment() == Moment::Stop;
        abilities.ask = event.moment() == Moment::BeforeTool && !plugin::wire::is_headless(event);
        abilities
    }

    fn write_reply(&self, event: &Event, answer: &Answer) -> ReplyBody {
        plugin::wire::write_reply(event, answer)
    }

    fn start_folder(&self, _event: &Event) -> Option<PathBuf> {
        plugin::start_folder()
    }

    fn layout(&self) -> &'static Layout {
        &startup::LAYOUT
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        PluginFile::open(path, PLUGIN)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        plugin::read_source(path, origin, PLUGIN)
    }

    fn sources(&self, start: &Path) -> Vec<Source> {
        Source::read_entries_files(&Self, start)
    }

    fn missing_events(&self) -> &'static [EventName] {
        &[
            EventName::PreSkillShellCommand,
            EventName::PermissionRequest,
            EventName::PostToolUseFailure,
            EventName::SubagentStop,
            EventName::Notification,
        ]
    }

    fn step_after_init(&self, scope: &SettingsScope) -> Option<&'static str> {
        let step = "Start pi here, and trust the project. Until then, `pi --print` skips its extensions in silence.";
        scope.project().map(|_| step)
    }

    fn obstacles(&self, start: &Path, sources: &[Source]) -> Vec<Obstacle> {
        startup::obstacles(start, sources)
    }
}
