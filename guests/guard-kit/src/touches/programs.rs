//! Tells programs apart by name, and handles those whose arguments are simple.

use wasmhook_sdk::Access::{Delete, Read, Write};
use wasmhook_shell::Options;

use super::Extent::{self, Single};
use super::Touches;
use crate::WordList;

/// Programs that show, convert or pack the files that they are given.
const READERS: WordList = WordList(
    "cat tac nl head tail less more bat batcat view strings xxd od hexdump hd base32 basenc uniq cut \
     paste join column fold fmt rev pr expand diff sdiff colordiff comm zcat gzip bzip2 xz zstd gpg age iconv xclip \
     xsel mail pygmentize highlight xmllint dasel gron bzcat xzcat zless uuencode batgrep most look unexpand",
);

impl Touches<'_> {
    pub(super) fn program(&mut self) {
        let command = self.command;
        let operands = || command.options("", &[]).operands;
        match command.program() {
            "rm" | "unlink" | "rimraf" | "del-cli" | "srm" => self.remove(),
            "rmdir" | "trash" | "trash-put" => {
                let options = command.options("", &[]);
                self.add_all(
                    Delete,
                    Extent::recursive_if(options.has("rR", "recursive")),
                    options.operands,
                );
            }
            "shred" | "truncate" | "tee" | "sponge" => self.overwrite(),
            "sort" => {
                let options = command.options("oktST", &["output", "key"]);
                self.add_all(Read, Single, options.operands.iter().copied());
                self.add_all(Write, Single, options.values("o", "output"));
            }
            "base64" => {
                // On macOS, `-i` names the input. It is left as an operand, since GNU's `-i` takes no value.
                let options = command.options("obw", &["input", "output"]);
                self.add_all(Read, Single, options.operands.iter().copied());
                self.add_all(Read, Single, options.values("", "input"));
                self.add_all(Write, Single, options.values("o", "output"));
            }
            "chmod" | "chown" | "chgrp" | "touch" => self.change_attributes(),
            "vi" | "vim" | "nvim" | "nano" | "emacs" | "ed" | "code" => {
                self.add_all(Read, Single, operands());
                self.add_all(Write, Single, operands());
            }
            "cp" | "mv" | "install" | "ln" | "scp" | "rsync" | "ditto" => self.copy(command.args()),
            "docker" | "podman" | "kubectl" | "aws" | "gsutil" | "gcloud" | "rclone" => self.copy_subcommand(),
            "dd" => self.dd(),
            "sqlite3" => self.add(Read, Single, command.options("", &[]).operand(0)),
            "tar" => self.tar(),
            "zip" | "7z" => self.zip(),
            "curl" | "wget" | "http" | "https" | "xh" => self.http_client(),
            "gh" => self.gh(),
            "openssl" => self.openssl(),
            "git" => self.git(),
            "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" => self.search(),
            "sed" | "awk" | "gawk" | "mawk" | "jq" | "yq" | "perl" => self.stream_editor(),
            "python" | "python3" => self.python(),
            "node" | "nodejs" | "ruby" | "php" | "deno" | "bun" => self.inline_code(),
            program if READERS.contains(program) => self.add_all(Read, Single, operands()),
            _ => {}
        }
    }

    fn remove(&mut self) {
        let options = self.command.options("", &[]);
        let is_recursive = matches!(self.command.program(), "rimraf" | "del-cli") || options.has("rR", "recursive");
        self.destroy_all(Delete, Extent::recursive_if(is_recursive), options.operands);
    }

    fn overwrite(&mut self) {
        let options = self.command.options("ns", &["size"]);
        let grows = options
            .values("s", "size")
            .any(|size| size.text().starts_with(['+', '>']));
        if grows || options.has("a", "append") || self.command.program() == "sponge" {
            self.add_all(Write, Single, options.operands);
        } else {
            self.destroy_all(Write, Single, options.operands);
        }
    }

    /// A mode or an owner is taken for a file too, which does no harm.
    fn change_attributes(&mut self) {
        let options = self.command.options("", &[]);
        let extent = Extent::recursive_if(options.has("R", "recursive"));
        self.add_all(Write, extent, options.operands);
    }

    fn dd(&mut self) {
        let args = self.command.args();
        for (key, access) in [("if=", Read), ("of=", Write)] {
            if let Some(path) = args.iter().find_map(|word| word.text().strip_prefix(key)) {
                self.add_one(access, Single, path, access == Write);
            }
        }
    }

    /// The file after `-in` counts as read only if a private key in it could be printed.
    fn openssl(&mut self) {
        let args = self.command.args();
        let prints_no_key = args.iter().any(|word| {
            matches!(
                word.text(),
                "-pubout" | "-out" | "-check" | "-modulus" | "req" | "x509" | "dgst"
            )
        });
        if prints_no_key {
            return;
        }
        for pair in args.windows(2) {
            if pair[0].text() == "-in" {
                self.add(Read, Single, pair[1].text());
            }
        }
    }

    /// A few modules print the file that they are given, as in `python -m json.tool FILE`.
    fn python(&mut self) {
        if let [flag, module, rest @ ..] = self.command.args()
            && flag.text() == "-m"
            && matches!(module.text(), "json" | "json.tool" | "base64" | "gzip")
        {
            self.add(Read, Single, Options::anywhere(rest, "", &["indent"]).operand(0));
        } else {
            self.inline_code();
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::touches::testing::check;

    #[test]
    fn redirections_come_first() {
        check("sort a < b > c", &["read b", "write c", "read a"]);
        check("unheard-of a > ../b", &["write /b"]);
    }

    #[test]
    fn deletes() {
        check("rm -f a b", &["delete a", "delete b"]);
        check("rm a -R", &["delete -r a"]);
        check("rm -- -R", &["delete -R"]);
        check("rimraf a", &["delete -r a"]);
        check("find a -exec rm {} +", &["delete -r a/**/*"]);
    }

    #[test]
    fn a_delete_reaches_where_a_failed_cd_leaves_it() {
        check(
            "cd a; rm b /c > d",
            &["write a/d", "delete a/b", "delete /c", "delete b"],
        );
        check("cd a && rm b", &["delete a/b"]);
    }

    #[test]
    fn reads_and_writes() {
        check("sort -k 2 -o b a", &["read a", "write b"]);
        check("cat a - b", &["read a", "read b"]);
        check("base64 -D -i a -o b", &["read a", "write b"]);
        check("base64 --input=a", &["read a"]);
        check("sqlite3 -json a 'select b'", &["read a"]);
        check("tee -a log", &["write log"]);
        check("truncate -s 0 log", &["write log"]);
        check("vim a", &["read a", "write a"]);
        check("dd of=b bs=1M if=a", &["read a", "write b"]);
        check("python3 -m json.tool --indent 2 a", &["read a"]);
        check("ls a", &[]);
    }

    #[test]
    fn openssl_reads_a_key_that_it_prints() {
        check("openssl rsa -in a", &["read a"]);
        check("openssl rsa -in a -pubout", &[]);
    }
}
