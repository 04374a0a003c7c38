//! The files that Copilot reads when it starts, the settings that turn its hooks off, and its trust in a folder.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Copilot;
use super::settings::{LAYOUT, is_general};
use crate::agents::claude::startup::managed_only_switches;
use crate::agents::settings::json::{files_in, items, read_value};
use crate::agents::settings::{
    Hook, ManagedSettings, Obstacle, Origin, Reach, SettingsScope, Source, strongest_setting,
};
use crate::model::{Finding, Topic};
use crate::os::folders;
use crate::util::{digest, disk};

const SWITCH: &str = "disableAllHooks";
/// From the root folder, on macOS too.
const POLICIES: &str = "etc/github-copilot/policy.d";

pub fn sources(start: &Path) -> Vec<Source> {
    let top = LAYOUT.project_folder_in.resolve(start);
    let claudes_folder = top.join(".claude");
    let own_folder = top.join(LAYOUT.project_folder);
    let mut files = Vec::new();
    if let Some(folder) = SettingsScope::User.folder(&Copilot) {
        files.push((Origin::User, folder.join("settings.json")));
        files.extend(hook_files(&folder).into_iter().map(|path| (Origin::User, path)));
    }
    for folder in [&claudes_folder, &own_folder.join("copilot")] {
        files.push((Origin::Project, folder.join("settings.json")));
        files.push((Origin::Project, folder.join("settings.local.json")));
    }
    files.extend(hook_files(&own_folder).into_iter().map(|path| (Origin::Project, path)));
    let managed = folders::managed("github-copilot", "GitHubCopilot");
    files.push((Origin::Managed, managed.join("managed-settings.json")));
    for policy in files_in(&folders::system_root().join(POLICIES)) {
        files.push((Origin::Managed, policy));
    }

    let mut sources = Source::read_all(&Copilot, files);
    for source in &mut sources {
        source.is_borrowed = source.path.parent() == Some(&claudes_folder);
        // It takes managed hooks from `policy.d` alone.
        if source.origin == Origin::Managed && is_general(&source.path) {
            source.hooks.clear();
        } else {
            source.skip_if_insecure();
        }
    }
    sources
}

/// None of the user's switches reaches these.
pub fn managed_settings(root: &Path) -> ManagedSettings {
    ManagedSettings {
        entries_file: root.join(POLICIES).join("wasmhook.json"),
        is_ours_alone: true,
        pinned: None,
    }
}

/// The files at any depth of the `hooks` in a settings folder.
pub fn hook_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = vec![folder.join("hooks")];
    while let Some(next) = pending.pop() {
        files.extend(files_in(&next));
        let inside = disk::list(&next).unwrap_or_default();
        pending.extend(inside.into_iter().filter(|path| path.is_dir() && !path.is_symlink()));
    }
    files
}

pub fn obstacles(start: &Path, sources: &[Source]) -> Vec<Obstacle> {
    let mut obstacles = managed_only_switches(&Copilot, sources);
    let pointer = format!("/{SWITCH}");
    let is_repositorys = |source: &&Source| source.origin == Origin::Project && is_general(&source.path);
    if let Some((file, value)) = strongest_setting(sources.iter().filter(is_repositorys), &pointer)
        && *value == true
    {
        obstacles.push(Obstacle::switch(&Copilot, file, SWITCH, Reach::Unmanaged));
    }
    for source in sources.iter().filter(|source| !is_repositorys(source)) {
        if source.settings[SWITCH] == true {
            obstacles.extend(switch_of_one_file(source));
        }
    }
    obstacles.extend(disabled_by_key(sources));
    if !trusts(start) {
        obstacles.push(Obstacle::untrusted_folder(&Copilot, Reach::Project));
    }
    obstacles
}

/// Outside the repository's settings, the switch turns off only the hooks in its own file.
fn switch_of_one_file(source: &Source) -> Option<Obstacle> {
    if source.wasmhook_entries().next().is_some() {
        let reach = Reach::File(source.path.clone());
        return Some(Obstacle::switch(&Copilot, &source.path, SWITCH, reach));
    }
    if source.origin != Origin::User || !is_general(&source.path) {
        return None;
    }
    let message = format!(
        "{}: `{SWITCH}` is documented to turn all of copilot's hooks off, though version 1.0.102 applies it to this \
         file alone",
        source.path.display()
    );
    let finding = Finding::note(
        Topic::Disabled,
        message,
        "Remove it, since another version may do as documented.",
    );
    Some(Obstacle::remark(Reach::Unmanaged, finding))
}

/// The user's `disabledHooks` names hooks by a digest, and spares the managed ones.
fn disabled_by_key(sources: &[Source]) -> Option<Obstacle> {
    let users = sources
        .iter()
        .filter(|source| source.origin == Origin::User && is_general(&source.path));
    let (file, keys) = strongest_setting(users, "/disabledHooks")?;
    let unmanaged = sources.iter().filter(|source| source.origin != Origin::Managed);
    let disabled: Vec<&Hook> = unmanaged
        .flat_map(Source::wasmhook_entries)
        .filter(|hook| items(keys).contains(&disable_key(hook).into()))
        .collect();
    if disabled.is_empty() {
        return None;
    }
    Some(Obstacle::switch(
        &Copilot,
        file,
        "disabledHooks",
        Reach::hooks(disabled),
    ))
}

/// Right for an entry with the keys that `init` writes.
fn disable_key(hook: &Hook) -> String {
    let mut handler = json!({ "type": "command", "bash": hook.handler["bash"] });
    if let Some(timeout) = hook.handler.get("timeoutSec") {
        handler["timeoutSec"] = timeout.clone();
    }
    digest::sha256(format!("{}\0{handler}", hook.event))
}

fn trusts(start: &Path) -> bool {
    if std::env::var("COPILOT_ALLOW_ALL").is_ok_and(|value| value == "true") {
        return true;
    }
    let user_folder = SettingsScope::User.folder(&Copilot).unwrap_or_default();
    let config = read_value(&user_folder.join("config.json"));
    let listed = items(&config["trustedFolders"])
        .iter()
        .chain(items(&config["trusted_folders"]));
    listed.filter_map(Value::as_str).any(|folder| {
        Path::new(folder)
            .canonicalize()
            .is_ok_and(|folder| start.starts_with(folder))
    })
}
