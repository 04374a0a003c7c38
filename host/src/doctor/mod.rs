//! "Am I guarded?": findings about the policies, what they depend on, and the agents' settings.

mod databases;
mod entries;
mod machine;
mod policies;
mod probe;
mod settings;

pub use databases::check_databases;
pub use machine::{check_enforcement, check_folders};
pub use policies::check_policies;
pub use settings::{OneFile, check_agents};
