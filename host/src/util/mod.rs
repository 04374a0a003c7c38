//! Small tools that know nothing of policies or agents.

pub mod breaker;
pub mod call_clock;
pub mod clock;
pub mod digest;
pub mod disk;
pub mod dotenv;
pub mod hiding;
pub mod json;
pub mod mistake;
pub mod reftable;
pub mod repository;
pub mod runtime;
pub mod stored;
pub mod text;
pub mod toml_file;
pub mod units;
pub mod worktree;
