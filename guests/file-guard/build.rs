//! Gathers the paths in each agent's `protected.txt` into the constant `AGENT_SETTINGS`.

use std::error::Error;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

const AGENTS: &str = "../../host/src/agents";

fn main() -> Result<(), Box<dyn Error>> {
    // The whole folder, so that a new agent is noticed.
    println!("cargo::rerun-if-changed={AGENTS}");
    let mut paths = Vec::new();
    for list in lists()? {
        paths.extend(read_list(&list)?);
    }
    if paths.is_empty() {
        return Err(format!("no {AGENTS}/*/protected.txt names a path").into());
    }
    let code = format!("const AGENT_SETTINGS: &[&str] = &{paths:?};\n");
    fs::write(Path::new(&env::var("OUT_DIR")?).join("agent_settings.rs"), code)?;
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

fn read_list(list: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let mut paths = Vec::new();
    for line in fs::read_to_string(list)?.lines().map(str::trim) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let mut components = Path::new(line).components();
        if !components.all(|component| matches!(component, Component::Normal(_))) {
            return Err(format!("{}: `{line}` is not a plain relative path", list.display()).into());
        }
        paths.push(line.to_owned());
    }
    Ok(paths)
}
