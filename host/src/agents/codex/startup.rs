//! The files that Codex reads when it starts, and the settings that turn its hooks off.

use std::path::{Path, PathBuf};

use super::settings::LAYOUT;
use super::{Codex, trust};
use crate::agents::settings::{
    Anchor, ManagedSettings, Obstacle, Origin, PinnedSetting, Reach, SettingsScope, Source, strongest_setting,
};
use crate::os::folders;
use crate::util::worktree::shared_path;

const CONFIG: &str = "config.toml";
const REQUIREMENTS: &str = "requirements.toml";

pub fn sources(start: &Path) -> Vec<Source> {
    let etc = folders::etc("codex");
    let mut files = Vec::new();
    let mut add_layer = |origin, folder: &Path, folder_of_hooks: &Path| {
        files.push((origin, folder.join(CONFIG)));
        files.push((origin, folder_of_hooks.join(LAYOUT.entries_file)));
    };
    add_layer(Origin::Managed, &etc, &etc);
    if let Some(folder) = SettingsScope::User.folder(&Codex) {
        add_layer(Origin::User, &folder, &folder);
    }
    for folder in project_folders(start) {
        // In a linked worktree it takes the main checkout's hooks.
        add_layer(Origin::Project, &folder, &shared_path(&folder));
    }
    files.push((Origin::Managed, etc.join("managed_config.toml")));
    files.push((Origin::Managed, etc.join(REQUIREMENTS)));
    Source::read_all(&Codex, files)
}

/// Managed hooks need no approval, but the user could turn the whole feature off.
pub fn managed_settings(root: &Path) -> ManagedSettings {
    let folder = root.join("etc/codex");
    ManagedSettings {
        entries_file: folder.join(LAYOUT.entries_file),
        is_ours_alone: false,
        pinned: Some(PinnedSetting {
            file: folder.join(REQUIREMENTS),
            table: "features",
            key: "hooks",
            value: true.into(),
        }),
    }
}

/// Each `.codex` from the top of the repository down to `start`.
fn project_folders(start: &Path) -> Vec<PathBuf> {
    let top = Anchor::Repository.resolve(start);
    let mut folders = Vec::new();
    for holder in start.ancestors().take_while(|holder| holder.starts_with(top)) {
        folders.insert(0, holder.join(LAYOUT.project_folder));
    }
    folders.retain(|folder| folder.is_dir());
    folders
}

/// `examined` may be one file alone, so the switches and approvals are looked up in all that it would read.
pub fn obstacles(start: &Path, examined: &[Source]) -> Vec<Obstacle> {
    let configs = sources(start);
    let outside_project = || configs.iter().filter(|source| source.origin != Origin::Project);
    let is_trusted = |source: &Source| trust::trusts_folder_of(source, start, outside_project());

    let mut obstacles = Vec::new();
    for source in examined {
        if !is_trusted(source) {
            obstacles.push(Obstacle::untrusted_folder(&Codex, Reach::File(source.path.clone())));
        }
        obstacles.extend(trust::unapproved_entries(source, outside_project()));
    }
    obstacles.extend(feature_switch(configs.iter().filter(|source| is_trusted(source))));
    let requirements = configs.iter().filter(|source| source.path.ends_with(REQUIREMENTS));
    if let Some((file, value)) = strongest_setting(requirements, "/allow_managed_hooks_only")
        && *value == true
    {
        obstacles.push(Obstacle::managed_only(&Codex, file, "allow_managed_hooks_only"));
    }
    obstacles
}

/// The feature has an older name too.
fn feature_switch<'a>(configs: impl DoubleEndedIterator<Item = &'a Source>) -> Option<Obstacle> {
    for source in configs.rev() {
        for name in ["hooks", "codex_hooks"] {
            if let Some(is_on) = source.settings["features"][name].as_bool() {
                let setting = format!("features.{name}");
                return (!is_on).then(|| Obstacle::switch(&Codex, &source.path, &setting, Reach::All));
            }
        }
    }
    None
}
