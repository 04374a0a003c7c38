//! Gathers the lines of each agent's `protected.txt` into the constants of the module `protected`.
//!
//! | A line | What file-guard asks about |
//! |---|---|
//! | `/a/b` | A change to that file, or in that folder |
//! | `a/b` | The same, below any folder. The last name may hold a `*` |
//! | `setting NAME` | Writing that variable or key to a shell's start-up file, a `.env` file or an editor's settings |
//! | `command PATTERN` | A command that fits. It starts with the program's name, and `*` is a wildcard |

use std::error::Error;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

const AGENTS: &str = "../../host/src/agents";

fn main() -> Result<(), Box<dyn Error>> {
    // The whole folder, so that a new agent is noticed.
    println!("cargo::rerun-if-changed={AGENTS}");
    let mut protected = Protected::default();
    for list in lists()? {
        protected.read(&list)?;
    }
    if protected.relative_paths.is_empty() {
        return Err(format!("no {AGENTS}/*/protected.txt names a path").into());
    }
    let mut code = String::new();
    for (name, lines) in [
        ("AGENT_FILES", protected.relative_paths),
        ("MANAGED_FILES", protected.absolute_paths),
        ("AGENT_SETTINGS", protected.settings),
        ("AGENT_COMMANDS", protected.commands),
    ] {
        code += &format!("pub const {name}: &[&str] = &{lines:?};\n");
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("protected.rs"), code)?;
    Ok(())
}

/// Sorted, so that every machine builds the same module.
fn lists() -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let mut lists = Vec::new();
    for entry in fs::read_dir(AGENTS)? {
        let list = entry?.path().join("protected.txt");
        if list.is_file() {
            lists.push(list);
        }
    }
    lists.sort();
    Ok(lists)
}

#[derive(Default)]
struct Protected {
    relative_paths: Vec<String>,
    absolute_paths: Vec<String>,
    settings: Vec<String>,
    commands: Vec<String>,
}

impl Protected {
    fn read(&mut self, list: &Path) -> Result<(), Box<dyn Error>> {
        for line in fs::read_to_string(list)?.lines().map(str::trim) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if let Some(name) = line.strip_prefix("setting ") {
                self.settings.push(name.into());
            } else if let Some(pattern) = line.strip_prefix("command ") {
                self.commands.push(pattern.into());
            } else if !is_plain(line) {
                return Err(format!("{}: `{line}` is not a plain path", list.display()).into());
            } else if line.starts_with('/') {
                self.absolute_paths.push(line.into());
            } else {
                self.relative_paths.push(line.into());
            }
        }
        Ok(())
    }
}

fn is_plain(path: &str) -> bool {
    let mut components = Path::new(path).components();
    components.all(|component| matches!(component, Component::RootDir | Component::Normal(_)))
}
