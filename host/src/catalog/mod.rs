//! From a policy directory to the policies that can run.
//!
//! A policy's files are read into a `Draft`. Loading the draft's module, and asking it for its triggers, makes a
//! [`Policy`]. The `index` remembers the last version of each policy that loaded. That version runs while the files are
//! broken, and its triggers let a call skip the policies that do not ask for it.

mod cache;
mod compiler;
mod directory;
mod drafts;
pub mod envelope;
mod first_compile;
mod index;
mod load;
mod loader;
pub mod manifest;
mod module;
mod policy;
mod source;
mod source_code;
pub mod store;
mod with_sources;

pub use cache::Cache;
pub use compiler::{WORKER_COMMAND, run_worker};
pub use directory::Catalog;
pub use drafts::Drafts;
pub use first_compile::FIRST_COMPILE_WAIT;
pub use load::CompileWait;
pub use loader::Loader;
pub use module::Module;
pub use policy::{Compiled, Policy};
pub use source::Source;
pub use source_code::{NotBuilt, SourceCode};
