//! What a policy's author needs: a scaffold, a build, installing the result, and test cases.

mod case;
mod case_files;
mod install;
mod install_toml;
mod recipes;
mod scaffold;
mod stage;
mod toolchain;
mod trial;

use std::path::PathBuf;

pub use case::Case;
pub use case_files::{case_file_from, read_cases};
pub use install::{Installable, Installed, Pin, install};
pub use install_toml::{Bundle, install_bundle};
pub use recipes::Recipe;
pub use scaffold::{Language, create};
pub use toolchain::build;
pub use trial::{Miss, Trial, run_case};

use crate::catalog::NotBuilt;
use crate::model::Failure;
use crate::util::mistake::Mistake;

#[derive(Debug, thiserror::Error)]
pub enum AuthorError {
    #[error("{} already exists; choose another name, or remove it", .0.display())]
    Exists(PathBuf),
    #[error("{} holds no Cargo.toml, policy.py or policy.ts", .0.display())]
    NoSource(PathBuf),
    #[error("{tool} is not installed. Install it with: {install}")]
    MissingTool { tool: &'static str, install: &'static str },
    #[error("{0} failed, and the running policy is unchanged")]
    BuildFailed(&'static str),
    #[error("{0} is pinned to other bytes; `wasmhook add FILE --pin` moves the pin")]
    Pinned(String),
    #[error("{} would run instead; remove it first", .0.display())]
    Overruled(PathBuf),
    #[error(
        "the new {name} needs more grants than the running one has, which is unchanged. Add to {name}.toml:\n{toml}"
    )]
    NeedsMoreGrants { name: String, toml: String },
    #[error(transparent)]
    NotBuilt(#[from] NotBuilt),
    #[error(transparent)]
    Unloadable(#[from] Failure),
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
