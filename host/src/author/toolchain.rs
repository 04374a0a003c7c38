//! Builds a policy with its language's own tools. Their messages go to standard error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use super::scaffold::write_sdk;
use super::{AuthorError, Language};
use crate::util::disk;

const RUST_TARGET: &str = "wasm32-unknown-unknown";
const INSTALL_RUST: &str = "the installer at https://rustup.rs";
/// Where the Python and TypeScript tools are told to put the module.
const OUTPUT: &str = "target/policy.wasm";

struct Program {
    name: &'static str,
    /// How to install it.
    install: &'static str,
}

const RUSTC: Program = Program {
    name: "rustc",
    install: INSTALL_RUST,
};
const CARGO: Program = Program {
    name: "cargo",
    install: INSTALL_RUST,
};
const COMPONENTIZE_PY: Program = Program {
    name: "componentize-py",
    install: "pipx install componentize-py==0.25.1",
};
const JCO: Program = Program {
    name: "jco",
    install: "npm install -g @bytecodealliance/jco@1.42.0",
};

/// Builds the policy in `folder`, and gives the module's path.
pub fn build(folder: &Path) -> Result<PathBuf, AuthorError> {
    if folder.join("Cargo.toml").is_file() {
        write_sdk(folder, Language::Rust)?;
        build_rust(folder)
    } else if folder.join("policy.py").is_file() {
        write_sdk(folder, Language::Python)?;
        let arguments = "--quiet -d sdk/policy.wit -w policy componentize -p . -p sdk wasmhook._entry";
        componentize(folder, &COMPONENTIZE_PY, arguments)
    } else if folder.join("policy.ts").is_file() {
        write_sdk(folder, Language::Typescript)?;
        let arguments = "componentize sdk/entry.ts -w sdk/policy.wit -n policy --bundle-config sdk/bundle.config.mjs \
            --backend qjs --backend-qjs-disable-async";
        componentize(folder, &JCO, arguments)
    } else {
        Err(AuthorError::NoSource(folder.into()))
    }
}

fn componentize(folder: &Path, program: &Program, arguments: &str) -> Result<PathBuf, AuthorError> {
    std::fs::create_dir_all(folder.join("target"))?;
    let stdout = program.run(folder, &format!("{arguments} -o {OUTPUT}"))?;
    io::stderr().write_all(&stdout)?;
    Ok(folder.join(OUTPUT))
}

fn build_rust(folder: &Path) -> Result<PathBuf, AuthorError> {
    let libraries = RUSTC.run(folder, &format!("--print target-libdir --target {RUST_TARGET}"))?;
    if !Path::new(String::from_utf8_lossy(&libraries).trim()).is_dir() {
        return Err(AuthorError::MissingTool {
            tool: "Rust's WebAssembly target",
            install: "rustup target add wasm32-unknown-unknown",
        });
    }
    let arguments = format!("build --release --target {RUST_TARGET} --message-format json-render-diagnostics");
    let messages = CARGO.run(folder, &arguments)?;
    last_module_in(&messages).ok_or(AuthorError::BuildFailed(
        "finding a .wasm file (is crate-type \"cdylib\"?)",
    ))
}

/// Cargo's own word on where the file is, wherever its target folder has been moved to.
fn last_module_in(cargo_messages: &[u8]) -> Option<PathBuf> {
    #[derive(Deserialize)]
    struct Message {
        #[serde(default)]
        filenames: Vec<PathBuf>,
    }
    let messages = serde_json::Deserializer::from_slice(cargo_messages)
        .into_iter::<Message>()
        .map_while(Result::ok);
    let files = messages.flat_map(|message| message.filenames);
    files.filter(|file| disk::has_extension(file, "wasm")).last()
}

impl Program {
    /// `arguments` have spaces between them. Gives the program's standard output.
    fn run(&self, folder: &Path, arguments: &str) -> Result<Vec<u8>, AuthorError> {
        let mut command = Command::new(self.name);
        command
            .args(arguments.split(' '))
            .current_dir(folder)
            .stdin(Stdio::null())
            .stderr(Stdio::inherit());
        let Some(output) = disk::optional(command.output())? else {
            return Err(AuthorError::MissingTool {
                tool: self.name,
                install: self.install,
            });
        };
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(AuthorError::BuildFailed(self.name))
        }
    }
}
