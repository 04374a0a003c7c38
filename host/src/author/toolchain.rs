//! Runs each language's own tools.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::scaffold::write_sdk;
use super::{AuthorError, Language};
use crate::util::disk;

const RUST_TARGET: &str = "wasm32-unknown-unknown";

/// The folders under `src/`, in order of name.
pub fn sources(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = disk::optional(dir.join("src").read_dir())?
        .into_iter()
        .flatten()
        .flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    Ok(folders)
}

/// Builds the policy in `source`, and gives the module's path. The tools' own messages go to standard error.
pub fn build(source: &Path) -> Result<PathBuf, AuthorError> {
    let marks = [
        ("Cargo.toml", Language::Rust),
        ("policy.py", Language::Python),
        ("policy.ts", Language::Typescript),
    ];
    let found = marks.into_iter().find(|(file, _)| source.join(file).is_file());
    let (_, language) = found.ok_or_else(|| AuthorError::NoSource(source.into()))?;
    write_sdk(source, language)?;
    if language == Language::Rust {
        return cargo(source);
    }
    let module = source.join("target/policy.wasm");
    std::fs::create_dir_all(source.join("target"))?;
    let (tool, install, arguments) = match language {
        Language::Python => (
            "componentize-py",
            "pipx install componentize-py==0.25.1",
            "--quiet -d sdk/policy.wit -w policy componentize -p . -p sdk wasmhook._entry -o target/policy.wasm",
        ),
        _ => (
            "jco",
            "npm install -g @bytecodealliance/jco@1.42.0",
            "componentize sdk/entry.ts -w sdk/policy.wit -n policy --bundle-config sdk/bundle.config.mjs \
             --backend qjs --backend-qjs-disable-async -o target/policy.wasm",
        ),
    };
    io::Write::write_all(&mut io::stderr(), &run(source, tool, install, arguments)?)?;
    Ok(module)
}

fn cargo(source: &Path) -> Result<PathBuf, AuthorError> {
    let get_rust = "the installer at https://rustup.rs";
    let libraries = run(
        source,
        "rustc",
        get_rust,
        &format!("--print target-libdir --target {RUST_TARGET}"),
    )?;
    if !Path::new(String::from_utf8_lossy(&libraries).trim()).is_dir() {
        return Err(AuthorError::MissingTool {
            tool: "Rust's WebAssembly target",
            install: "rustup target add wasm32-unknown-unknown",
        });
    }
    let arguments = format!("build --release --target {RUST_TARGET} --message-format json-render-diagnostics");
    let messages = run(source, "cargo", get_rust, &arguments)?;
    // Cargo's own word on where the file is, wherever its target folder has been moved to.
    let messages = serde_json::Deserializer::from_slice(&messages)
        .into_iter::<Value>()
        .map_while(Result::ok);
    let files = messages
        .filter_map(|mut message| serde_json::from_value::<Vec<PathBuf>>(message["filenames"].take()).ok())
        .flatten();
    files
        .filter(|file| file.extension().is_some_and(|ending| ending == "wasm"))
        .last()
        .ok_or(AuthorError::BuildFailed(
            "finding a .wasm file (is crate-type \"cdylib\"?)",
        ))
}

fn run(source: &Path, tool: &'static str, install: &'static str, arguments: &str) -> Result<Vec<u8>, AuthorError> {
    let mut command = Command::new(tool);
    command
        .args(arguments.split(' '))
        .current_dir(source)
        .stdin(Stdio::null())
        .stderr(Stdio::inherit());
    let output = disk::optional(command.output())?.ok_or(AuthorError::MissingTool { tool, install })?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(AuthorError::BuildFailed(tool))
    }
}
