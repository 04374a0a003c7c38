//! From a folder to the policy directory of the project around it.

use std::path::{Path, PathBuf};

use crate::model::PROJECT_DIR;
use crate::util::worktree::Worktree;

pub struct Found {
    /// The policy directory.
    pub dir: PathBuf,
    /// The project's folder. It holds `dir`, unless that is the main worktree's and this is in a linked one.
    pub root: PathBuf,
}

/// The nearest `.wasmhook` upwards. A linked worktree that has none of its own takes the main worktree's.
pub fn find(start: &Path) -> Option<Found> {
    search(start, Path::is_dir)
}

/// Whether the search from `start` leads to the directory with this real path.
pub fn is_found_from(start: &Path, dir: &Path) -> bool {
    find(start).is_some_and(|found| found.dir.canonicalize().is_ok_and(|real| real == dir))
}

/// The directory that would be found if it were still there. `was_there` says which ones once were.
pub fn find_vanished(start: &Path, was_there: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let found = search(start, |dir| dir.is_dir() || was_there(dir))?;
    (!found.dir.is_dir()).then_some(found.dir)
}

/// The directory that would be found from `dir`'s project if `dir` were not there.
pub fn hidden_by(dir: &Path) -> Option<PathBuf> {
    if !dir.ends_with(PROJECT_DIR) {
        return None;
    }
    let project = dir.parent()?.canonicalize().ok()?;
    let own = project.join(PROJECT_DIR);
    Some(search(&project, |other| other != own && other.is_dir())?.dir)
}

fn search(start: &Path, is_wanted: impl Fn(&Path) -> bool) -> Option<Found> {
    let start = start.canonicalize().unwrap_or_else(|_| start.into());
    let in_folder = |root: &Path, holder: &Path| {
        let dir = holder.join(PROJECT_DIR);
        is_wanted(&dir).then(|| Found { dir, root: root.into() })
    };
    let nearest = start.ancestors().find_map(|folder| in_folder(folder, folder));
    let Some(worktree) = Worktree::around(&start) else {
        return nearest;
    };
    let is_inside = |folder: &Path| folder.starts_with(&worktree.top);
    if nearest.as_ref().is_some_and(|found| is_inside(&found.root)) {
        return nearest;
    }
    // Before any that lies above the worktree, which an agent may have made inside the main one.
    let mut folders = start.ancestors().take_while(|folder| is_inside(folder));
    let in_main = folders.find_map(|folder| in_folder(folder, &worktree.path_in_main(folder)?));
    in_main.or(nearest)
}
