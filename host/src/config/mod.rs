//! The files of a policy directory, each read as good or as a mistake.

mod dotenv;
mod grants;
mod host;
mod listing;
mod mistake;
mod policy;
mod units;

pub use dotenv::Secrets;
pub use grants::{DbGrant, Folder, Grants};
pub use host::{Database, HOST_FILE, HostConfig, Server, Source, Tls};
pub use listing::{BadName, GATE, HOST, PolicyFiles, canonical_name, check_name, list};
pub use mistake::{Mistake, TomlFile};
pub use policy::{Draft, Limits, PolicyConfig, to_json};
pub use units::duration;
