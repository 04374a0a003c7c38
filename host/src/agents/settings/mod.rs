//! The agents' settings files, and our entries in them.

mod entry;
mod file;
mod invocation;
pub mod json;
mod layout;
mod managed;
mod matcher;
mod missing_binary;
mod obstacle;
pub mod search_path;
mod source;
pub mod switch;
mod terms;

pub use entry::{Registration, is_from_init};
pub use file::{Hook, HookId, SettingsError, SettingsFile, read_or_empty};
pub use invocation::{Invocation, has_own_entry};
pub use layout::{Anchor, Layout, REPOSITORY_ROOT, SettingsScope, agent_of_file, project_from_environment};
pub use managed::{ManagedSettings, PinnedSetting};
pub use matcher::{MatcherRules, RegexDialect, listed_names};
pub use missing_binary::print_line;
pub use obstacle::{Obstacle, Reach, is_stopped};
pub use source::{Origin, Source, running_hooks, strongest_setting};
pub use terms::Terms;
