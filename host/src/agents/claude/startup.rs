//! The files that Claude Code reads when it starts, and the settings that turn its hooks off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Claude;
use super::settings::{LAYOUT, LOCAL_FILE};
use crate::agents::AgentRef;
use crate::agents::settings::json::{files_in, items, read_value};
use crate::agents::settings::switch::{is_switched_on, means_yes};
use crate::agents::settings::{
    ManagedSettings, Obstacle, Origin, PinnedSetting, Reach, SettingsScope, Source, strongest_setting,
};
use crate::os::folders;
use crate::util::worktree::{Worktree, shared_path};

/// What `--bare` and `--safe-mode` set.
const BARE_MODES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const DROP_INS: &str = "managed-settings.d";

pub fn files(start: &Path) -> Vec<(Origin, PathBuf)> {
    let in_project = |root: &Path, name: &str| (Origin::Project, root.join(LAYOUT.project_folder).join(name));
    let mut files = Vec::new();
    files.extend(
        SettingsScope::User
            .entries_file(&Claude)
            .map(|path| (Origin::User, path)),
    );
    files.push(in_project(start, LAYOUT.entries_file));
    // The main checkout's local file is the only one that reaches into subfolders and worktrees.
    if let Some(worktree) = Worktree::around(start) {
        files.push(in_project(&shared_path(&worktree.top), LOCAL_FILE));
    }
    files.push(in_project(start, LOCAL_FILE));

    let managed = managed_files(&folders::system_root());
    files.extend(managed.into_iter().map(|path| (Origin::Managed, path)));
    files
}

fn managed_folder(root: &Path) -> PathBuf {
    folders::managed_below(root, "claude-code", "ClaudeCode")
}

fn managed_files(root: &Path) -> Vec<PathBuf> {
    let folder = managed_folder(root);
    let mut files = vec![folder.join("managed-settings.json")];
    files.extend(files_in(&folder.join(DROP_INS)));
    files
}

/// The user's `disableAllHooks` spares managed hooks, but a shell prefix of theirs would run in the place of each.
pub fn managed_settings(root: &Path) -> ManagedSettings {
    let entries_file = managed_folder(root).join(DROP_INS).join("wasmhook.json");
    let sets_prefix = |file: &PathBuf| !read_value(file)["env"][SHELL_PREFIX].is_null();
    let pinned = PinnedSetting {
        file: entries_file.clone(),
        table: "env",
        key: SHELL_PREFIX,
        value: "".into(),
    };
    ManagedSettings {
        entries_file,
        is_ours_alone: true,
        // The administrator's own prefix wins over the user's just as well.
        pinned: (!managed_files(root).iter().any(sets_prefix)).then_some(pinned),
    }
}

pub fn off_switches(sources: &[Source]) -> Vec<Obstacle> {
    let mut switches = managed_only_switches(&Claude, sources);
    switches.extend(disable_all_hooks(sources));
    switches.extend(BARE_MODES.iter().filter_map(|variable| bare_mode(variable, sources)));
    switches
}

/// The managed settings that let no other hooks run. Copilot has the same ones.
pub fn managed_only_switches(agent: AgentRef, sources: &[Source]) -> Vec<Obstacle> {
    let managed = || sources.iter().filter(|source| source.origin == Origin::Managed);
    let mut switches = Vec::new();
    if let Some((file, value)) = strongest_setting(managed(), "/allowManagedHooksOnly")
        && *value != false
    {
        switches.push(Obstacle::managed_only(agent, file, "allowManagedHooksOnly"));
    }
    if let Some((file, value)) = strongest_setting(managed(), "/strictPluginOnlyCustomization")
        && (*value == true || items(value).iter().any(|kind| kind == "hooks"))
    {
        switches.push(Obstacle::managed_only(agent, file, "strictPluginOnlyCustomization"));
    }
    switches
}

/// The strongest file decides, except that a project's shared file cannot turn hooks back on.
fn disable_all_hooks(sources: &[Source]) -> Option<Obstacle> {
    for source in sources.iter().rev() {
        let is_shared = source.origin == Origin::Project && !source.path.ends_with(LOCAL_FILE);
        match source.setting("/disableAllHooks").and_then(Value::as_bool) {
            Some(true) => {
                let reach = match source.origin {
                    Origin::Managed => Reach::All,
                    Origin::User | Origin::Project => Reach::Unmanaged,
                };
                return Some(Obstacle::switch(&Claude, &source.path, "disableAllHooks", reach));
            }
            Some(false) if !is_shared => return None,
            _ => {}
        }
    }
    None
}

/// A project's `env` cannot set these variables.
fn bare_mode(variable: &str, sources: &[Source]) -> Option<Obstacle> {
    let outside_project = sources.iter().filter(|source| source.origin != Origin::Project);
    if let Some((file, value)) = strongest_setting(outside_project, &format!("/env/{variable}"))
        && means_yes(value.to_string().trim_matches('"'))
    {
        return Some(Obstacle::switch(
            &Claude,
            file,
            &format!("env.{variable}"),
            Reach::Unmanaged,
        ));
    }
    is_switched_on(variable).then(|| Obstacle::variable(&Claude, variable, Reach::Unmanaged))
}
