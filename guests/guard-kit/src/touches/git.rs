//! The git subcommands that show, remove or overwrite named files.

use wasmhook_sdk::Access::{Delete, Read, Write};

use super::Extent::Single;
use super::Touches;

impl Touches<'_> {
    pub(super) fn git(&mut self) {
        let Some(subcommand) = self.command.git_subcommand() else {
            return;
        };
        // Its paths start at its own folder, which `git -C` may have changed.
        let mut touches = Touches::new(&subcommand);
        touches.git_subcommand();
        self.found.append(&mut touches.found);
    }

    fn git_subcommand(&mut self) {
        let options = self.command.options("m", &[]);
        match self.command.program() {
            "add" | "diff" | "blame" if !options.has("", "stat") && !options.has("", "name-only") => {
                self.add_all(Read, Single, options.operands);
            }
            "show" | "cat-file" => {
                for object in options.operands {
                    if let Some((_revision, path)) = object.text().split_once(':') {
                        self.add(Read, Single, path);
                    }
                }
            }
            "mv" => {
                if let Some((target, sources)) = options.operands.split_last() {
                    self.add_all(Delete, Single, sources.iter().copied());
                    self.add_one(Write, Single, target.text(), options.has("f", "force"));
                }
            }
            "rm" if !options.has("", "cached") => self.add_all(Delete, Single, options.operands),
            "checkout" | "restore" if !options.has("S", "staged") || options.has("W", "worktree") => {
                self.add_all(Write, Single, options.operands)
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::touches::testing::check;

    #[test]
    fn named_files() {
        check("git -C api add a", &["read api/a"]);
        check("git show HEAD:a", &["read a"]);
        check("git rm a", &["delete a"]);
        check("git mv a b", &["delete a", "write b"]);
        check("git restore a", &["write a"]);
        check("git restore --staged --worktree a", &["write a"]);
        check("git restore -SW a", &["write a"]);
    }

    #[test]
    fn the_index_alone() {
        check("git diff --stat a", &[]);
        check("git rm --cached a", &[]);
        check("git restore --staged a", &[]);
    }
}
