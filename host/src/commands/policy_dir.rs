//! Finding and making the policy directory that a command works on.

use std::path::{Path, PathBuf};
use std::{env, io};

use crate::catalog::Catalog;
use crate::os::folders;
use crate::project;
use crate::state_folder::{blocked_calls, used};
use crate::util::disk;

/// The `.wasmhook` in the working directory, the nearest one above it, or the main worktree's.
pub fn nearest_project() -> Option<PathBuf> {
    Some(project::find(&env::current_dir().ok()?)?.dir)
}

/// A directory that [`nearest_project`] would find if it had not gone, and that was trusted or has blocked a call.
pub fn vanished_project() -> Option<PathBuf> {
    let blocked = blocked_calls::find(|blocked| !blocked.dir().exists()).unwrap_or_default();
    let was_there =
        |dir: &Path| project::is_trusted_but_gone(dir) || blocked.iter().any(|blocked| blocked.dir() == dir);
    project::find_vanished(&env::current_dir().ok()?, was_there)
}

/// The real paths of the project's directory, even if it has gone, then of the user's own, and of the managed one.
pub fn all_that_judge_here() -> Vec<PathBuf> {
    let project = vanished_project().or_else(nearest_project);
    let dirs = project.into_iter().chain(users_own()).chain(managed());
    dirs.map(|dir| dir.canonicalize().unwrap_or(dir)).collect()
}

/// The user's own directory, if `dir` is the project's here and the user's has the policy `name`, or with no name any
/// policy. That judges the same calls, whatever is done to the project's.
pub fn users_own_beside(dir: &Path, name: Option<&str>) -> Option<Catalog> {
    if nearest_project()?.canonicalize().ok()? != dir {
        return None;
    }
    let own = Catalog::open(&users_own()?);
    let has_policy = match name {
        Some(name) => own.draft(name).is_some(),
        None => !own.all_drafts().policies.is_empty(),
    };
    (has_policy && own.dir != dir).then_some(own)
}

/// The user's own directory, if it exists.
pub fn users_own() -> Option<PathBuf> {
    folders::config().ok().filter(|dir| dir.is_dir())
}

/// The administrator's directory, if this machine has one.
pub fn managed() -> Option<PathBuf> {
    Some(folders::managed_policies(&folders::system_root())).filter(|dir| dir.is_dir())
}

/// The one that a command is about when none is named.
pub fn nearest() -> Option<PathBuf> {
    nearest_project().or_else(users_own).or_else(managed)
}

/// Why a directory that was found by searching may not reach a database: it could have come with a cloned repository.
pub fn offline_reason(dir: &Path) -> Option<String> {
    if project::is_users_own(dir) || folders::is_managed_policies(dir) || used::is_marked(dir) {
        return None;
    }
    Some("this directory connects to no database until a hook call or `wasmhook init` has used it, or `wasmhook trust` has been run; or name it with --dir".into())
}

/// Makes a policy directory whose `.env` git ignores.
pub fn create(dir: &Path) -> io::Result<()> {
    disk::add_line(&dir.join(".gitignore"), ".env").map_err(|error| disk::naming(dir, &error))?;
    // The second line of defence. A repository that cannot be written to has the first.
    project::keep_out_of_git(&dir.canonicalize()?).ok();
    Ok(())
}
