//! "Am I guarded?": findings about the policies, what they depend on, and the agents' settings.

mod directory;
mod entries;
mod probe;
mod settings;

pub use directory::{check_dependencies, check_policies};
pub use settings::{OneFile, check_agents};
