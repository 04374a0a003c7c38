//! Runs a guest: a module, its limits and its services go in, and an outcome comes out.

mod description;
mod engine;
mod guest;
mod imports;
mod limits;
mod log;

pub use description::Description;
pub use engine::{Sandbox, check_sections};
pub use guest::{Finished, Guest};
pub use imports::{ParserChannel, ShellRequest};
pub use limits::Limits;
