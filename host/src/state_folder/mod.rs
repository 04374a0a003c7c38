//! What wasmhook keeps about a person's policy directories in their state folder, a subfolder for each module here.
//!
//! None of it depends on the configuration, so `allow` and `pause` work when that is broken. The names of the files
//! are digests, and part of format 1.

pub mod allowances;
pub mod blocked_calls;
mod input;
pub mod judged;
pub mod pauses;
pub mod places;
pub mod seen;
pub mod told;
pub mod tries;
pub mod trusted;
pub mod used;
mod waiver;

use std::io;
use std::path::PathBuf;

pub use waiver::Waiver;

use crate::os::folders;

const FORMAT_VERSION: u32 = 1;

fn subfolder(name: &str) -> io::Result<PathBuf> {
    Ok(folders::state()?.join(name))
}
