//! What a policy's author needs: a scaffold, a build, installing the result, and test cases.

mod cases;
mod install;
mod scaffold;
mod toolchain;
mod trial;

use std::path::PathBuf;

pub use cases::{Case, read_cases, recorded_case};
pub use install::{Installed, Source, install};
pub use scaffold::{Language, create};
pub use toolchain::{build, sources};
pub use trial::run_case;

use crate::util::mistake::Mistake;

use crate::model::Failure;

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
    #[error("the new {0} needs more grants than the running one has, which is unchanged. Add to {0}.toml:\n{1}")]
    NeedsMore(String, String),
    #[error(transparent)]
    Unloadable(#[from] Failure),
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
