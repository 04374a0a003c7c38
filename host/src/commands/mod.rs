//! The work behind the commands that a person types. Each gives a typed report, which `cli` prints.
//!
//! A report that derives `Serialize` is also the command's JSON output, so its fields never change.

pub mod add;
pub mod allow;
pub mod breakdown;
pub mod build;
pub mod check;
pub mod db;
pub mod explain;
pub mod forward;
pub mod gate;
pub mod init;
pub mod list;
pub mod log;
pub mod managed;
pub mod new;
pub mod pause;
pub mod replay;
pub mod report;
pub mod stats;
pub mod sync;
pub mod test;
pub mod trust;
pub mod undo;
pub mod uninstall;

mod audit_trail;
mod error;
pub mod policy_dir;
pub mod records;
mod starters;
pub mod target;

pub use error::CommandError;

use crate::author::AuthorError;
use crate::catalog::Catalog;
use crate::config::Draft;
use crate::model::source_names::source_of;

/// Takes each part of a report as soon as it is ready, for a command that is long or may fail halfway.
pub type Sink<'a, T> = &'a mut dyn FnMut(T) -> std::io::Result<()>;

/// If the policy is not there because the directory is broken, or it is yet to be built, that is the error.
fn find_draft(catalog: &Catalog, name: &str) -> Result<Draft, CommandError> {
    if let Some(draft) = catalog.draft(name) {
        return Ok(draft);
    }
    if let Some(mistake) = &catalog.config_mistake {
        return Err(mistake.clone().into());
    }
    let source = source_of(name).and_then(|source| catalog.source(source));
    if let Some(unfetched) = source.filter(|source| source.running.is_none()) {
        return Err(catalog.failure_of_unfetched(unfetched).into());
    }
    match catalog.not_built(name) {
        Some(not_built) => Err(AuthorError::from(not_built).into()),
        None => Err(CommandError::NoPolicy(name.into())),
    }
}
