//! The hook files that VS Code reads when it opens a folder, and the settings that turn them off.

use std::path::{Path, PathBuf};

use super::VsCode;
use crate::agents::settings::json::{files_in, read_value};
use crate::agents::settings::{Anchor, Layout, Obstacle, Origin, Reach, Source};
use crate::os::folders;

const PROJECT_HOOKS: &str = ".github/hooks";
const USER_HOOKS: &str = ".copilot/hooks";

/// Copilot's files, though VS Code looks for a project's only in the folder that is open.
pub static LAYOUT: Layout = Layout {
    project_folder: ".github",
    project_folder_in: Anchor::Repository,
    loads_project_file_in_subfolder: false,
    project_marker: PROJECT_HOOKS,
    user_folder: ".copilot",
    moved_user_folder: || None,
    entries_file: "hooks/wasmhook.json",
    root_expressions: &[],
    root_expands_to: Anchor::Project,
    root_variable: None,
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

fn user_data() -> Option<PathBuf> {
    Some(folders::application_settings()?.join("Code/User"))
}

/// Many people have the editor, and only those who have used its agent have this folder.
pub fn chat_storage() -> Option<PathBuf> {
    Some(user_data()?.join("globalStorage/github.copilot-chat")).filter(|folder| folder.is_dir())
}

/// Claude Code's files are left out, since it reads them only if the person has asked for that.
pub fn sources(start: &Path) -> Vec<Source> {
    let users = folders::home()
        .map(|home| files_in(&home.join(USER_HOOKS)))
        .unwrap_or_default();
    let mut files: Vec<_> = users.into_iter().map(|file| (Origin::User, file)).collect();
    files.extend(
        files_in(&start.join(PROJECT_HOOKS))
            .into_iter()
            .map(|file| (Origin::Project, file)),
    );
    Source::read_all(&VsCode, files)
}

pub fn obstacles(start: &Path, sources: &[Source]) -> Vec<Obstacle> {
    let files = [Some(start.join(".vscode")), user_data()].into_iter().flatten();
    let strongest_first: Vec<PathBuf> = files.map(|folder| folder.join("settings.json")).collect();
    let switched_off_in = |pointer: &str| {
        let mut values = strongest_first
            .iter()
            .filter_map(|file| Some((file, read_value(file).pointer(pointer)?.as_bool()?)));
        values.next().filter(|(_, is_on)| !is_on).map(|(file, _)| file)
    };

    let mut obstacles = Vec::new();
    if let Some(file) = switched_off_in("/chat.useHooks") {
        obstacles.push(Obstacle::switch(&VsCode, file, "chat.useHooks", Reach::All));
    }
    for source in sources {
        // In a JSON pointer, `~0` is a tilde and `~1` a slash.
        let pointer = match source.origin {
            Origin::Project => "/chat.hookFilesLocations/.github~1hooks",
            Origin::User | Origin::Managed => "/chat.hookFilesLocations/~0~1.copilot~1hooks",
        };
        if let Some(file) = switched_off_in(pointer) {
            let reach = Reach::File(source.path.clone());
            obstacles.push(Obstacle::switch(&VsCode, file, "chat.hookFilesLocations", reach));
        }
    }
    obstacles
}
