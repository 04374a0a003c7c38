//! "Would a denial reach the agents that this person has, started from here?"
//!
//! A problem in [`Section::Guard`](crate::model::Section) makes the answer no. All other findings are listed apart.

mod agents;
mod coverage;
mod databases;
mod entries;
mod examination;
mod machine;
mod other_directories;
mod other_hooks;
mod policies;
mod probe;
mod services;
mod team;

pub use agents::{AgentStatus, Question, check_agents};
pub use databases::check_databases;
pub use machine::{check_enforcement, check_folders};
pub use other_directories::check_other_directories;
pub use policies::check_policies;
pub use services::check_services;
pub use team::check_forwarding;
