//! The files of a policy directory, each read as good or as a mistake.

mod draft;
mod host;
mod listing;
mod lock;
mod policy;
mod rejection;
mod source;
mod tool_names;

pub use draft::Draft;
pub use host::HostConfig;
pub use listing::{BadName, GATE, HOST, PolicyFiles, canonical_name, check_name, list};
pub use lock::{LOCK_FILE, Lock, Pin, short_commit};
pub use policy::{BUILTIN_PREFIX, PolicyConfig};
pub use rejection::rejected_settings;
pub use source::SourceConfig;
