//! The files of a policy directory, each read as good or as a mistake.

mod grants;
mod host;
mod listing;

mod policy;

pub use crate::util::dotenv::Secrets;
pub use crate::util::units::parse_duration as duration;
pub use crate::util::{
    mistake::Mistake,
    toml_file::{TomlFile, to_json},
};
pub use grants::{DbGrant, Folder, Grants};
pub use host::{Database, HOST_FILE, HostConfig, Server, Source, Tls};
pub use listing::{BadName, GATE, HOST, PolicyFiles, canonical_name, check_name, list};
pub use policy::{Draft, Limits, PolicyConfig};
