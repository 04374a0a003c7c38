//! What the agents share that start no hook commands, and take a JavaScript plugin instead.
//!
//! The plugin that `init` writes has three parts: the entries, which are the shell commands that any other agent gets;
//! `runner.js`, which starts one; and the agent's own `plugin.js`, which applies the answer.

mod file;
pub mod wire;

use std::path::{Path, PathBuf};

pub use file::{PluginFile, read_source};

use super::AgentRef;
use super::settings::{Obstacle, Reach, Source};
use crate::model::{Finding, Topic};

/// `runner.js` sets it to the folder that the plugin's own folder is two levels below.
pub const ROOT_VARIABLE: &str = "WASMHOOK_PLUGIN_ROOT";
pub const ROOT_EXPRESSIONS: &[&str] = &["$WASMHOOK_PLUGIN_ROOT"];

/// A plugin starts the hook in the agent's own folder, while a payload's `cwd` may be that of one command.
pub fn start_folder() -> Option<PathBuf> {
    std::env::current_dir().ok()
}

/// Finds the files beside our plugins that keep the agent from loading them.
pub fn hidden_by_neighbours(
    agent: AgentRef,
    sources: &[Source],
    names: &[&str],
    hides: impl Fn(&Path) -> bool,
) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    for source in sources {
        for neighbour in names.iter().map(|name| source.path.with_file_name(name)) {
            if neighbour.exists() && hides(&neighbour) {
                let message = format!("{} keeps {agent} from loading wasmhook's plugin", neighbour.display());
                let finding = Finding::problem(Topic::Disabled, message, "Move it out of that folder.");
                obstacles.push(Obstacle::stopping(Reach::File(source.path.clone()), finding));
            }
        }
    }
    obstacles
}
