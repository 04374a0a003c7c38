//! The files that Qwen reads when it starts, the settings that turn its hooks off, and its trust in a folder.

use std::path::Path;

use super::Qwen;
use super::settings::LAYOUT;
use crate::agents::gemini::startup::listed_trust;
use crate::agents::settings::switch::is_switched_on;
use crate::agents::settings::{Obstacle, Origin, Reach, Source, strongest_setting};
use crate::os::folders;

/// What `--safe-mode` and `--bare` set.
const BARE_MODES: [&str; 2] = ["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"];

pub fn sources(start: &Path) -> Vec<Source> {
    let system = folders::from_env("QWEN_CODE_SYSTEM_SETTINGS_PATH")
        .unwrap_or_else(|| folders::managed("qwen-code", "QwenCode").join("settings.json"));
    let defaults = folders::from_env("QWEN_CODE_SYSTEM_DEFAULTS_PATH")
        .unwrap_or_else(|| system.with_file_name("system-defaults.json"));

    let mut sources = Source::read_all(&Qwen, [(Origin::Managed, defaults)]);
    sources.extend(Source::read_entries_files(&Qwen, start));
    sources.extend(Source::read_all(&Qwen, [(Origin::Managed, system)]));
    sources
}

pub fn obstacles(start: &Path, sources: &[Source]) -> Vec<Obstacle> {
    let is_trusted = trusts(start, sources);
    let mut obstacles = Vec::new();
    if !is_trusted {
        obstacles.push(Obstacle::untrusted_folder(&Qwen, Reach::Project));
    }
    let loaded = sources
        .iter()
        .filter(|source| is_trusted || source.origin != Origin::Project);
    if let Some((file, value)) = strongest_setting(loaded, "/disableAllHooks")
        && *value == true
    {
        obstacles.push(Obstacle::switch(&Qwen, file, "disableAllHooks", Reach::All));
    }
    for variable in BARE_MODES.into_iter().filter(|variable| is_switched_on(variable)) {
        obstacles.push(Obstacle::variable(&Qwen, variable, Reach::All));
    }
    obstacles
}

/// It trusts every folder, unless it has been told to ask.
fn trusts(start: &Path, sources: &[Source]) -> bool {
    let outside_project = sources.iter().filter(|source| source.origin != Origin::Project);
    let asks = strongest_setting(outside_project, "/security/folderTrust/enabled").is_some_and(|(_, on)| *on == true);
    if !asks {
        return true;
    }
    let file = folders::from_env("QWEN_CODE_TRUSTED_FOLDERS_PATH")
        .or_else(|| Some(LAYOUT.real_user_folder()?.join("trustedFolders.json")));
    file.and_then(|file| listed_trust(&file, start)) == Some(true)
}
