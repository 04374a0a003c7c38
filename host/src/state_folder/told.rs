//! The notices that a person has already seen in a session.

use std::path::Path;
use std::time::Duration;

use super::subfolder;
use crate::util::{digest, disk};

const KEPT_FOR: Duration = Duration::from_secs(7 * 86_400);

/// Notes that the person is being told this, and says whether they have been before. In doubt, they have not.
pub fn mark(dir: &Path, session: &str, notice_key: &str) -> bool {
    let Ok(folder) = subfolder("told") else { return false };
    let path = folder.join(digest::of_path_and(dir, &[session, notice_key]));
    if path.exists() {
        return true;
    }
    disk::sweep(&folder, KEPT_FOR);
    disk::touch(&path).ok();
    false
}
