//! Where Pi finds extensions, what keeps it from loading ours, and its trust in a project.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wildmatch::WildMatch;

use super::Pi;
use crate::agents::plugin::{ROOT_EXPRESSIONS, ROOT_VARIABLE, hidden_by_neighbours};
use crate::agents::settings::json::{items, read_value};
use crate::agents::settings::{Anchor, Layout, Obstacle, Origin, Reach, Source};
use crate::agents::wire::path_readings;
use crate::os::folders;
use crate::util::disk;

const FILE_NAME: &str = "wasmhook.js";
const NEIGHBOURS: [&str; 6] = [
    "index.js",
    "index.ts",
    "package.json",
    ".gitignore",
    ".ignore",
    ".fdignore",
];

pub static LAYOUT: Layout = Layout {
    project_folder: ".pi",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: false,
    project_marker: ".pi",
    user_folder: ".pi/agent",
    moved_user_folder: || folders::from_env("PI_CODING_AGENT_DIR"),
    entries_file: "extensions/wasmhook.js",
    root_expressions: ROOT_EXPRESSIONS,
    root_expands_to: Anchor::Project,
    root_variable: Some(ROOT_VARIABLE),
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

pub fn obstacles(start: &Path, sources: &[Source]) -> Vec<Obstacle> {
    let user_folder = LAYOUT.real_user_folder().unwrap_or_default();
    let project_folder = start.join(LAYOUT.project_folder);
    let is_trusted = trusts(start, &user_folder);

    let mut obstacles = hidden_by_neighbours(&Pi, sources, &NEIGHBOURS, hides_our_extension);
    for source in sources {
        let own_folder = match source.origin {
            Origin::Project => &project_folder,
            Origin::User | Origin::Managed => &user_folder,
        };
        obstacles.extend(exclusion(own_folder, source));
        // A project can list the user's extension as one of its own, and then exclude it.
        if source.origin == Origin::User && is_trusted && lists(&project_folder, &source.path) {
            obstacles.extend(exclusion(&project_folder, source));
        }
    }
    if !is_trusted {
        obstacles.push(Obstacle::untrusted_folder(&Pi, Reach::Project));
    }
    obstacles
}

/// An entry point is loaded in the place of the whole folder, and an ignored file is not loaded at all.
fn hides_our_extension(neighbour: &Path) -> bool {
    if neighbour.ends_with("package.json") {
        return !items(&read_value(neighbour)["pi"]["extensions"]).is_empty();
    }
    if neighbour.file_stem().is_some_and(|stem| stem == "index") {
        return true;
    }
    let ignored = disk::read_text(neighbour).unwrap_or_default();
    let mut is_ignored = false;
    for line in ignored.lines().map(str::trim) {
        let pattern = line
            .trim_start_matches('!')
            .trim_start_matches("**/")
            .trim_start_matches('/');
        if WildMatch::new(pattern).matches(FILE_NAME) {
            is_ignored = !line.starts_with('!');
        }
    }
    is_ignored
}

fn extensions_setting(folder: &Path) -> Vec<String> {
    let settings = read_value(&folder.join("settings.json"));
    let listed = items(&settings["extensions"]).iter().filter_map(Value::as_str);
    listed.map(String::from).collect()
}

fn resolve(folder: &Path, listed: &str) -> PathBuf {
    path_clean::clean(folder.join(path_readings::from_home(listed).as_deref().unwrap_or(listed)))
}

fn lists(folder: &Path, extension: &Path) -> bool {
    let listed = extensions_setting(folder);
    listed.iter().any(|path| extension.starts_with(resolve(folder, path)))
}

/// In the setting `extensions`, `!GLOB` excludes, `+PATH` overrides that, and `-PATH` overrides both.
fn exclusion(folder: &Path, source: &Source) -> Option<Obstacle> {
    let listed = extensions_setting(folder);
    let marked = |mark: char| listed.iter().filter_map(move |item| item.strip_prefix(mark));
    let names_it = |path: &str| resolve(folder, path) == source.path;
    let fits_it = |glob: &str| {
        let whole_glob = resolve(folder, glob);
        fast_glob::glob_match(glob, FILE_NAME)
            || fast_glob::glob_match(&*whole_glob.to_string_lossy(), &*source.path.to_string_lossy())
    };
    let is_excluded = marked('-').any(names_it) || (marked('!').any(fits_it) && !marked('+').any(names_it));
    let reach = Reach::File(source.path.clone());
    is_excluded.then(|| Obstacle::switch(&Pi, &folder.join("settings.json"), "extensions", reach))
}

/// The nearest folder that the person has decided on counts, and otherwise their default.
fn trusts(start: &Path, user_folder: &Path) -> bool {
    let decisions = read_value(&user_folder.join("trust.json"));
    let decided = start
        .ancestors()
        .find_map(|folder| decisions[folder.to_str()?].as_bool());
    decided.unwrap_or_else(|| read_value(&user_folder.join("settings.json"))["defaultProjectTrust"] == "always")
}
