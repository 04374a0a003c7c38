//! Where Cline finds plugins, and what keeps it from loading ours.

use std::path::PathBuf;

use super::Cline;
use crate::agents::plugin::{ROOT_EXPRESSIONS, ROOT_VARIABLE, hidden_by_neighbours};
use crate::agents::settings::json::{items, read_value};
use crate::agents::settings::{Anchor, Layout, Obstacle, Reach, Source};
use crate::model::{Finding, Topic};
use crate::os::folders;

pub static LAYOUT: Layout = Layout {
    project_folder: ".cline",
    project_folder_in: Anchor::Repository,
    loads_project_file_in_subfolder: true,
    project_marker: ".cline",
    user_folder: ".cline",
    moved_user_folder: || folders::from_env("CLINE_DIR"),
    entries_file: "plugins/wasmhook.js",
    root_expressions: ROOT_EXPRESSIONS,
    root_expands_to: Anchor::Repository,
    root_variable: Some(ROOT_VARIABLE),
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

pub fn obstacles(sources: &[Source]) -> Vec<Obstacle> {
    let mut obstacles = hidden_by_neighbours(&Cline, sources, &["plugin.json"], |_| true);
    let settings_file = global_settings_file().unwrap_or_default();
    let settings = read_value(&settings_file);
    for source in sources {
        let reach = Reach::File(source.path.clone());
        let is_this = |listed: &serde_json::Value| listed.as_str() == source.path.to_str();
        if items(&settings["disabledPlugins"]).iter().any(is_this) {
            obstacles.push(Obstacle::switch(&Cline, &settings_file, "disabledPlugins", reach));
        } else if source.path.is_symlink() {
            let message = format!(
                "{} is a symbolic link, which cline does not load",
                source.path.display()
            );
            let finding = Finding::problem(Topic::Disabled, message, "Put a copy of the file there.");
            obstacles.push(Obstacle::stopping(reach, finding));
        }
    }
    obstacles
}

fn global_settings_file() -> Option<PathBuf> {
    if let Some(file) = folders::from_env("CLINE_GLOBAL_SETTINGS_PATH") {
        return Some(file);
    }
    let data = folders::from_env("CLINE_DATA_DIR").or_else(|| Some(LAYOUT.real_user_folder()?.join("data")))?;
    Some(data.join("settings/global-settings.json"))
}
