//! Kimi Code. It reads hooks from the user's `config.toml` alone.

mod config_file;
mod mistakes;
mod wire;

use std::path::{Path, PathBuf};

use serde_json::json;

use super::settings::{Anchor, Layout, Origin, SettingsError, SettingsFile, SettingsScope, Source, print_line};
use super::wire::{Evidence, ReplyBody, Vocabulary, path_readings};
use super::{Agent, Event};
use crate::model::{Abilities, Answer, EventName};
use crate::os::folders;
use crate::util::json::Object;
use config_file::ConfigFile;

const LONGEST_TIMEOUT_SECONDS: u64 = 600;

static LAYOUT: Layout = Layout {
    project_folder: ".kimi-code",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: false,
    project_marker: ".kimi-code",
    user_folder: ".kimi-code",
    moved_user_folder: || folders::from_env("KIMI_CODE_HOME"),
    entries_file: "config.toml",
    root_expressions: &[],
    root_expands_to: Anchor::Project,
    root_variable: None,
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

pub struct Kimi;

impl Agent for Kimi {
    fn name(&self) -> &'static str {
        "kimi"
    }

    fn recognize(&self, payload: &Object<'_>, _event: &str) -> Option<Evidence> {
        payload
            .text("client_type")?
            .starts_with("kimi")
            .then_some(Evidence::Certain)
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &wire::VOCABULARY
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

    /// A command may name a folder of its own. The hook itself runs where the session does.
    fn start_folder(&self, _event: &Event) -> Option<PathBuf> {
        std::env::current_dir().ok()
    }

    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn reads_project_hooks(&self) -> bool {
        false
    }

    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError> {
        Ok(Box::new(ConfigFile::open(path)?))
    }

    /// It has PermissionRequest, but ignores the reply.
    fn missing_events(&self) -> &'static [EventName] {
        &[EventName::PreSkillShellCommand, EventName::PermissionRequest]
    }

    fn timeout_cap_seconds(&self, _event: &EventName) -> Option<u64> {
        Some(LONGEST_TIMEOUT_SECONDS)
    }

    fn events_to_tell_at(&self) -> &'static [EventName] {
        &[EventName::UserPromptSubmit]
    }

    fn shell_to_tell(&self, _event: &EventName, message: &str) -> String {
        print_line(&json!({ "message": message }).to_string())
    }

    fn sources(&self, _start: &Path) -> Vec<Source> {
        let file = SettingsScope::User.entries_file(&Self);
        Source::read_all(&Self, file.map(|file| (Origin::User, file)))
    }

    fn read_settings(&self, path: &Path, origin: Origin) -> Source {
        mistakes::read_source(path, origin)
    }
}
