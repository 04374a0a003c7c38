//! The agents' settings files, and our entries in them.

mod entry;
mod file;
mod invocation;
pub mod json;
mod layout;
mod terms;
mod trust;

pub use entry::{Registration, USUAL_FOLDERS};
pub use file::{Hook, OffSwitch, SettingsError, SettingsFile};
pub use invocation::{Invocation, has_own_entry};
pub use layout::{Anchor, Layout, SettingsScope, agent_of_file, project_from_environment};
pub use terms::Terms;
pub use trust::note_untrusted_folder;
