//! Cursor. All of this follows its documentation and SDK, and has not been tried against the real client.

mod settings;
mod wire;

use std::path::Path;

use super::claude::Claude;
use super::settings::json::{JsonSettings, read_source};
use super::settings::{Layout, Origin, SettingsError, SettingsFile, SettingsScope, Source, print_line};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{Agent, AgentRef, Event};
use crate::model::{Abilities, Answer, EventName, Moment, Tool};
use crate::os::folders;
use crate::util::json::Object;

pub struct Cursor;

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn recognize(&self, payload: &Object<'_>, _event: &str) -> Option<Evidence> {
        payload.has("cursor_version").then_some(Evidence::Certain)
    }

    fn also_runs_entries_of(&self) -> &'static [AgentRef] {
        &[&Claude]
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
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

    fn layout(&self) -> &'static Layout {
        &settings::LAYOUT
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        JsonSettings::open(path, &Self, &settings::FORMAT)
    }

    fn missing_events(&self) -> &'static [EventName] {
        &[
            EventName::PreSkillShellCommand,
            EventName::PermissionRequest,
            EventName::Notification,
        ]
    }

    fn shell_to_tell(&self, event: &EventName, message: &str) -> String {
        let tell = format!("{} >&2", print_line(message));
        // Under `failClosed`, Cursor takes no output for a failure.
        if event.moment() == Moment::BeforeTool {
            format!("{tell}; echo '{{}}'")
        } else {
            tell
        }
    }

    fn step_after_init(&self, scope: &SettingsScope) -> Option<&'static str> {
        scope
            .project()
            .is_some()
            .then_some("Trust this folder when Copilot or Cursor asks.")
    }

    /// Claude Code's files are left out: Cursor reads them only under a setting that cannot be seen from outside.
    fn sources(&self, start: &Path) -> Vec<Source> {
        let name = settings::LAYOUT.entries_file;
        let mut files = Vec::new();
        files.extend(SettingsScope::User.entries_file(&Self).map(|path| (Origin::User, path)));
        files.push((Origin::Project, start.join(settings::LAYOUT.project_folder).join(name)));
        files.push((Origin::Managed, folders::managed("cursor", "Cursor").join(name)));
        Source::read_all(&Self, files)
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        read_source(path, origin, &Self, &settings::FORMAT)
    }

    fn fail_closed_setting(&self) -> Option<String> {
        settings::FORMAT.fail_closed_setting()
    }
}
