//! What the built-in policies share. It uses the public SDK alone.

mod command_pattern;
mod folders;
mod globs;
mod messages;
mod paths;
mod pauses;
pub mod protect;
mod rulebook;
mod secret_names;
mod touches;
mod words;

pub use command_pattern::CommandPattern;
pub use folders::Folders;
pub use globs::{Case, Glob};
pub use messages::{escaped, quoted, subject, unparsed_question};
pub use paths::{FinalSymlink, below_in_any_case, could_cover, is_vague, is_within, resolve, short_form};
pub use pauses::PausedRules;
pub use rulebook::{Objection, Rule, Rulebook, UNPARSED};
pub use secret_names::SECRET_ENDINGS;
pub use touches::{Extent, Touch, touches, touches_by_command};
pub use words::{WordList, wildcard_matches};
