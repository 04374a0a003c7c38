//! The rules for git.

mod arguments;
mod branches;
mod losses;

pub use branches::{PROTECTED_BRANCH, ProtectedBranches};
pub use losses::{DISCARD, HISTORY, PUSH, STASH, check};
