//! Programs that copy, move or link sources to a target.

use wasmhook_sdk::Access::{Delete, Read, Write};
use wasmhook_shell::{ANY_DEPTH, Options, Word};

use super::Extent::{Recursive, Single};
use super::{Extent, Touches};

impl Touches<'_> {
    /// Such as the `cp` of `aws s3 cp`. What follows `exec` or `run` is a command of its own.
    pub(super) fn copy_subcommand(&mut self) {
        let args = self.command.args();
        let copies = |word: &Word| matches!(word.text(), "cp" | "sync" | "copy" | "copyto");
        let mut own_words = args.iter().take_while(|word| !matches!(word.text(), "exec" | "run"));
        if let Some(at) = own_words.position(copies) {
            self.copy(&args[at + 1..]);
        }
    }

    pub(super) fn copy(&mut self, args: &[Word]) {
        let program = self.command.program();
        let options = match program {
            "scp" => Options::anywhere(args, "iPoFJlc", &[]),
            "ditto" => Options::anywhere(args, "", &["arch", "bom"]),
            "rsync" => Options::anywhere(args, "ef", &["exclude", "include", "filter", "rsh", "exclude-from"]),
            _ => Options::anywhere(args, "tmog", &["target-directory", "exclude", "include"]),
        };
        let mut sources = options.operands.clone();
        let Some(target) = options.values("t", "target-directory").last().or_else(|| sources.pop()) else {
            return;
        };
        let target = target.text();
        let is_local = remote_path(target).is_none();
        let could_be_folder = is_local && !target.starts_with("/dev/");
        let has_flag = |start: &str| args.iter().any(|word| word.text().starts_with(start));
        if program == "rsync" && (options.has("n", "dry-run") || has_flag("--list-only")) {
            return;
        }
        let deletes_extras = program == "rsync" && has_flag("--del");
        // `-i` asks first, but rsync's lists the changes and scp's names a key.
        let keeping_letters = match program {
            "rsync" => "b",
            "scp" => "",
            _ => "nib",
        };
        let keeps_old =
            options.has(keeping_letters, "no-clobber") || has_flag("--backup") || has_flag("--ignore-existing");
        let overwrites = !keeps_old && (program != "ln" || options.has("f", "force"));
        for source in sources {
            // A remote file is not here, but its name still tells what it is.
            let source = remote_path(source.text()).unwrap_or(source.text());
            self.copy_source(source, target);
            if could_be_folder {
                let name = source.rsplit('/').next().unwrap_or_default();
                let copy = format!("{target}/{name}");
                self.add_one(Write, Single, &copy, overwrites);
                if deletes_extras {
                    self.add_one(Delete, Recursive, &format!("{copy}/{ANY_DEPTH}/*"), true);
                }
            }
        }
        if is_local {
            self.add_one(Write, Single, target, overwrites);
        }
    }

    fn copy_source(&mut self, source: &str, target: &str) {
        match self.command.program() {
            "ln" => {}
            "mv" => {
                self.add(Read, Recursive, source);
                // What a moved folder holds is not lost, unless it is sent nowhere.
                let is_lost = target == "/dev/null";
                self.add_one(Delete, Extent::recursive_if(is_lost), source, is_lost);
            }
            _ => self.add(Read, Recursive, source),
        }
    }
}

/// The path in `host:path`. A colon after a slash is part of a local name.
fn remote_path(operand: &str) -> Option<&str> {
    let (host, path) = operand.split_once(':')?;
    if host.contains('/') { None } else { Some(path) }
}

#[cfg(test)]
mod tests {
    use crate::touches::testing::check;

    #[test]
    fn the_target_may_be_a_file_or_a_folder() {
        check("cp src/a b", &["read -r src/a", "write b/a", "write b"]);
        check("cp -t b a", &["read -r a", "write b/a", "write b"]);
        check("mv a b", &["read -r a", "delete a", "write b/a", "write b"]);
        check("ln -s a b", &["write b/a", "write b"]);
        check("cp a /dev/stdout", &["read -r a", "write /dev/stdout"]);
        check("ditto --arch arm64 a b", &["read -r a", "write b/a", "write b"]);
        check("cp", &[]);
    }

    #[test]
    fn a_remote_target_is_not_written_here() {
        check("scp -i key a host:b", &["read -r a"]);
        check("aws s3 cp a s3://bucket/a", &["read -r a"]);
        check("scp host:/etc/a b", &["read -r /etc/a", "write b/a", "write b"]);
    }

    #[test]
    fn rsync_can_delete_in_its_target() {
        check(
            "rsync -a --delete a b",
            &["read -r a", "write b/a", "delete -r b/a/**/*", "write b"],
        );
        check(
            "rsync -a --delete-after a/ b",
            &["read -r a", "write b", "delete -r b/**/*", "write b"],
        );
        check("rsync -a --delete a host:b", &["read -r a"]);
        check("rsync -an --delete a b", &[]);
        check("rsync --list-only --delete a/ b", &[]);
    }
}
