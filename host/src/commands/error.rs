//! Why a command could not do its work.

use std::path::PathBuf;

use crate::agents::settings::SettingsError;
use crate::author::AuthorError;
use crate::config::BadName;
use crate::db::DbError;
use crate::forward::ForwardError;
use crate::model::Failure;
use crate::services::snapshot::SnapshotError;
use crate::sync::SyncError;
use crate::util::mistake::Mistake;

#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("there is no policy {0} in this directory; `wasmhook list` shows them")]
    NoPolicy(String),
    #[error(
        "there is no .wasmhook here or above, and no policy directory of your own. Run `wasmhook init`, or give --dir"
    )]
    NoDirectory,
    #[error("no agent was found. Name one, as in `wasmhook init --agent claude`")]
    NoAgent,
    #[error(
        "{} holds your own settings for every project, so this folder cannot be set up as a project. \
         Run `wasmhook init --user`, or run `wasmhook init` in a project's folder",
        .0.display()
    )]
    UsersOwnSettings(PathBuf),
    #[error("{written} is no file, recipe or built-in policy. {hint}`wasmhook add` lists what it can install")]
    NothingToAdd { written: String, hint: String },
    #[error("HOME is not set")]
    NoHome,
    #[error("no call {0} was blocked in the last day")]
    NoBlockedCall(String),
    #[error("no call was blocked in this project or by your own policies in the last day")]
    NothingBlockedHere,
    #[error(
        "the state folder cannot be written: {0}. Mend that, or put mode = \"observe\" at the top of the policy's TOML file meanwhile"
    )]
    NowhereToKeep(std::io::Error),
    #[error("{policy} cannot pause that rule: {problem}")]
    NoRule { policy: String, problem: String },
    #[error("{0} is neither a file nor a recorded call. Calls are recorded with `record = true` under [audit]")]
    NoRecording(String),
    #[error(
        "{0} is neither a file nor a recorded call that this version can read. Some recordings are in a later format; \
         upgrade wasmhook to read them"
    )]
    NoReadableRecording(String),
    #[error("there are no recordings. Calls are recorded with `record = true` under [audit] in wasmhook.toml")]
    NoRecordings,
    #[error("there are no cases in {}", .0.display())]
    NoCases(PathBuf),
    #[error("there is nothing to build in {}; `wasmhook new` starts a policy", .0.display())]
    NoSources(PathBuf),
    #[error("{0} is locked: only its TOML file can lift that")]
    Locked(String),
    #[error("there is no snapshot {0}; `wasmhook undo --list` shows this project's, which are kept for 14 days")]
    NoSnapshot(String),
    #[error("{} has no snapshots. A guard takes one before a command discards work that it names", .0.display())]
    NoSnapshots(PathBuf),
    #[error("{} may be the newest snapshot, but {}. Name another by its id from `wasmhook undo --list`", .0.display(), .1)]
    NewestSnapshotUnread(PathBuf, SnapshotError),
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    #[error("there is no database `{name}` in the wasmhook.toml of {}; add it there, or give --dir", .dir.display())]
    NoDatabase { name: String, dir: PathBuf },
    #[error("{0}: {1}")]
    Database(String, DbError),
    #[error("{0}")]
    Offline(String),
    #[error("--expect {0:?} names no host")]
    NoHosts(String),
    #[error("there is no source {0} in wasmhook.toml")]
    NoSource(String),
    #[error("there are several sources; name the one to move, as in `wasmhook sync NAME --to REV`")]
    WhichSource,
    #[error("{agent} has no managed settings that wasmhook can write. These have: {others}")]
    NotManageable { agent: String, others: String },
    #[error("--bin-dir must be an absolute path with no `:`, `;` or `$` in it")]
    BadBinDir,
    #[error(transparent)]
    Forward(#[from] ForwardError),
    #[error(transparent)]
    Sync(#[from] SyncError),
    #[error("the input is larger than 16 MiB")]
    InputTooLarge,
    #[error(transparent)]
    Name(#[from] BadName),
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Failure(#[from] Failure),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Author(#[from] AuthorError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
