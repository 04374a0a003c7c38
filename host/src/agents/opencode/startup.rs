//! Where OpenCode finds plugins, and what keeps it from loading ours.

use super::OpenCode;
use crate::agents::plugin::{ROOT_EXPRESSIONS, ROOT_VARIABLE, hidden_by_neighbours};
use crate::agents::settings::json::read_value;
use crate::agents::settings::switch::is_switched_on;
use crate::agents::settings::{Anchor, Layout, Obstacle, Reach, Source};
use crate::model::{Finding, Topic};
use crate::os::folders;

pub static LAYOUT: Layout = Layout {
    project_folder: ".opencode",
    project_folder_in: Anchor::Repository,
    loads_project_file_in_subfolder: true,
    project_marker: ".opencode",
    user_folder: ".config/opencode",
    moved_user_folder: || Some(folders::from_env("XDG_CONFIG_HOME")?.join("opencode")),
    entries_file: "plugins/wasmhook.js",
    root_expressions: ROOT_EXPRESSIONS,
    root_expands_to: Anchor::Repository,
    root_variable: Some(ROOT_VARIABLE),
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

pub fn obstacles(sources: &[Source]) -> Vec<Obstacle> {
    // It would load the package's entry point in the place of each file in the folder.
    let mut obstacles = hidden_by_neighbours(&OpenCode, sources, &["package.json"], |file| {
        let package = read_value(file);
        package["main"].is_string() || !package["exports"]["./server"].is_null()
    });
    for source in sources
        .iter()
        .filter(|source| source.path.to_string_lossy().contains('?'))
    {
        let message = format!(
            "opencode skips {} in silence, since its path holds a `?`",
            source.path.display()
        );
        let finding = Finding::problem(
            Topic::Disabled,
            message,
            "Rename the folder, or run `wasmhook init --user`.",
        );
        obstacles.push(Obstacle::stopping(Reach::File(source.path.clone()), finding));
    }
    for (variable, reach) in [
        ("OPENCODE_PURE", Reach::All),
        ("OPENCODE_DISABLE_PROJECT_CONFIG", Reach::Project),
    ] {
        if is_switched_on(variable) {
            obstacles.push(Obstacle::variable(&OpenCode, variable, reach));
        }
    }
    obstacles
}
