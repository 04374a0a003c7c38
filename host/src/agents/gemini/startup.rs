//! The files that Gemini reads when it starts, the settings that turn its hooks off, and its trust in a folder.

use std::env;
use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};
use serde_json::Value;

use super::Gemini;
use super::settings::LAYOUT;
use crate::agents::settings::json::{items, read_value};
use crate::agents::settings::{
    Hook, ManagedSettings, Obstacle, Origin, PinnedSetting, Reach, SettingsScope, Source, strongest_setting,
};
use crate::model::{Finding, Topic};
use crate::os::folders;

pub fn sources(start: &Path) -> Vec<Source> {
    let system = folders::from_env("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or_else(|| system_settings(&folders::system_root()));
    let defaults = folders::from_env("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        .unwrap_or_else(|| system.with_file_name("system-defaults.json"));

    let mut paths = vec![(Origin::Managed, defaults)];
    paths.extend(
        SettingsScope::User
            .entries_file(&Gemini)
            .map(|path| (Origin::User, path)),
    );
    paths.push((
        Origin::Project,
        start.join(LAYOUT.project_folder).join(LAYOUT.entries_file),
    ));
    paths.push((Origin::Managed, system));

    let mut sources = Source::read_all(&Gemini, paths);
    sources.iter_mut().for_each(Source::skip_if_insecure);
    sources
}

fn system_settings(root: &Path) -> PathBuf {
    folders::managed_below(root, "gemini-cli", "GeminiCli").join("settings.json")
}

/// This closes one of the user's switches. Nothing outranks their `hooksConfig.disabled`.
pub fn managed_settings(root: &Path) -> ManagedSettings {
    ManagedSettings {
        entries_file: system_settings(root),
        is_ours_alone: false,
        pinned: Some(PinnedSetting {
            file: system_settings(root),
            table: "hooksConfig",
            key: "enabled",
            value: true.into(),
        }),
    }
}

pub fn obstacles(start: &Path, sources: &[Source]) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    if let Some((file, enabled)) = strongest_setting(sources, "/hooksConfig/enabled")
        && (*enabled == false || *enabled == 0 || *enabled == "")
    {
        obstacles.push(Obstacle::switch(&Gemini, file, "hooksConfig.enabled", Reach::All));
    }
    obstacles.extend(sources.iter().filter_map(|source| disabled_by(source, sources)));
    obstacles.extend(distrust(start, sources));
    obstacles
}

/// Any file's list can name any file's hooks: by `name`, or by the command of one that has none.
fn disabled_by(listing: &Source, sources: &[Source]) -> Option<Obstacle> {
    let listed = items(listing.setting("/hooksConfig/disabled")?);
    let names: Vec<String> = listed.iter().filter_map(Value::as_str).map(expand_variables).collect();
    let is_listed = |hook: &&Hook| {
        let name = hook.handler["name"].as_str().or(hook.command.as_deref());
        name.is_some_and(|name| names.contains(&expand_variables(name)))
    };
    let disabled: Vec<&Hook> = sources
        .iter()
        .flat_map(Source::wasmhook_entries)
        .filter(is_listed)
        .collect();
    if disabled.is_empty() {
        return None;
    }
    let reach = Reach::hooks(disabled);
    Some(Obstacle::switch(&Gemini, &listing.path, "hooksConfig.disabled", reach))
}

/// As Gemini does to every text in its settings. `/hooks disable` lists a command in this form.
fn expand_variables(text: &str) -> String {
    let variable = Regex::new(r"\$(\w+)|\$\{(\w+)\}").expect("the pattern is valid");
    let value_of = |found: &Captures<'_>| {
        let name = found[0].trim_matches(['$', '{', '}']);
        env::var(name).unwrap_or_else(|_| found[0].into())
    };
    variable.replace_all(text, value_of).into()
}

/// In a folder that it distrusts it runs no hooks at all, not even managed ones.
fn distrust(start: &Path, sources: &[Source]) -> Option<Obstacle> {
    match trusts(start, sources) {
        Some(true) => None,
        Some(false) => {
            let message = "gemini distrusts this folder, and runs no hooks in it".into();
            let fix = "Use /permissions in Gemini, and unset GEMINI_RESTRICTED_MODE and GEMINI_CLI_TRUST_WORKSPACE.";
            Some(Obstacle::stopping(
                Reach::All,
                Finding::problem(Topic::Untrusted, message, fix),
            ))
        }
        // It runs no tool before it has an answer.
        None => {
            let message = "gemini will ask whether to trust this folder, and runs no hooks here unless you do".into();
            let finding = Finding::note(Topic::Untrusted, message, "Start gemini here, and trust the folder.");
            Some(Obstacle::remark(Reach::All, finding))
        }
    }
}

/// `None` if the person has not said.
fn trusts(start: &Path, sources: &[Source]) -> Option<bool> {
    let is = |variable: &str, value: &str| env::var(variable).is_ok_and(|found| found == value);
    if is("GEMINI_RESTRICTED_MODE", "true") || is("GEMINI_CLI_TRUST_WORKSPACE", "false") {
        return Some(false);
    }
    let outside_project = sources.iter().filter(|source| source.origin != Origin::Project);
    let asks = strongest_setting(outside_project, "/security/folderTrust/enabled").is_none_or(|(_, on)| *on != false);
    if is("GEMINI_CLI_TRUST_WORKSPACE", "true") || !asks {
        return Some(true);
    }

    listed_trust(&trusted_folders_file()?, start)
}

/// What the longest rule that applies says of a folder. Qwen keeps the same kind of file.
pub fn listed_trust(file: &Path, start: &Path) -> Option<bool> {
    let rules = read_value(file);
    let applies = |(path, verdict): &(&String, &Value)| {
        let mut folder = Path::new(path);
        if *verdict == "TRUST_PARENT" {
            folder = folder.parent().unwrap_or(folder);
        }
        folder.canonicalize().is_ok_and(|folder| start.starts_with(folder))
    };
    let (_, verdict) = rules
        .as_object()?
        .iter()
        .filter(applies)
        .max_by_key(|(path, _)| path.len())?;
    Some(verdict != "DO_NOT_TRUST")
}

fn trusted_folders_file() -> Option<PathBuf> {
    folders::from_env("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .or_else(|| Some(SettingsScope::User.folder(&Gemini)?.join("trustedFolders.json")))
}
