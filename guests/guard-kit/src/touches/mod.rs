//! The files that a command reads, writes and deletes, if its program is a well-known one.

mod archives;
mod copies;
mod filters;
mod git;
mod inline_code;
mod network;
mod programs;
#[cfg(test)]
mod testing;

use wasmhook_sdk::Access;
use wasmhook_shell::{ANY_DEPTH, Command, Script, Word};

use crate::FinalSymlink;

/// The paths that one line may touch. Each costs a lookup, and fuel by its length.
const MAX_TOUCHES: usize = 32_000;
const MAX_PATH_BYTES: usize = 2 << 20;

/// One access to one path.
pub struct Touch {
    /// As [`Command::path`] gives it.
    pub path: String,
    pub access: Access,
    pub extent: Extent,
    pub final_symlink: FinalSymlink,
}

/// How much is touched, if the path is a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The path alone.
    Single,
    /// All that is below it too.
    Recursive,
}

impl Extent {
    pub fn recursive_if(condition: bool) -> Self {
        if condition { Self::Recursive } else { Self::Single }
    }
}

/// What a command's redirections and its program touch, in that order.
pub fn touches(command: &Command) -> Vec<Touch> {
    let mut touches = Touches::new(command);
    for redirect in &command.redirects {
        let access = if redirect.writes { Access::Write } else { Access::Read };
        touches.add(access, Extent::Single, redirect.target.text());
    }
    touches.program();
    touches.found
}

/// What each of a line's commands touches. Paths past the limits are left out, and the script then counts as unparsed.
pub fn touches_by_command(script: &mut Script) -> Vec<Vec<Touch>> {
    let (mut count, mut bytes) = (0, 0);
    let is_past_limit = |count, bytes| count > MAX_TOUCHES || bytes > MAX_PATH_BYTES;
    let mut by_command = Vec::new();
    for command in &script.commands {
        let mut touched = if is_past_limit(count, bytes) {
            Vec::new()
        } else {
            touches(command)
        };
        touched.retain(|touch| {
            count += 1;
            bytes += touch.path.len();
            !is_past_limit(count, bytes)
        });
        by_command.push(touched);
    }
    if is_past_limit(count, bytes) {
        script.unparsed.get_or_insert("it names too many files".into());
    }
    by_command
}

/// What has been found so far for one command.
struct Touches<'a> {
    command: &'a Command,
    found: Vec<Touch>,
}

impl<'a> Touches<'a> {
    fn new(command: &'a Command) -> Self {
        Self {
            command,
            found: Vec::new(),
        }
    }

    /// Takes a path as it is written. The empty one and `-` name no file.
    fn add(&mut self, access: Access, extent: Extent, path: &str) {
        if path.is_empty() || path == "-" {
            return;
        }
        // `rm link` removes the link, and `rm -r link/` what it leads to.
        let keeps_link = access == Access::Delete && !path.ends_with('/') && !path.ends_with("/.");
        self.found.push(Touch {
            path: self.command.path(path),
            access,
            extent: Extent::recursive_if(extent == Extent::Recursive || path.contains(ANY_DEPTH)),
            final_symlink: if keeps_link {
                FinalSymlink::Keep
            } else {
                FinalSymlink::Follow
            },
        });
    }

    fn add_all<'w>(&mut self, access: Access, extent: Extent, paths: impl IntoIterator<Item = &'w Word>) {
        for path in paths {
            self.add(access, extent, path.text());
        }
    }
}
