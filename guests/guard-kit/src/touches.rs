//! The files that well-known programs read, write and delete.

use wasmhook_sdk::Access::{self, Delete, Read, Write};
use wasmhook_shell::{ANY_DEPTH, Command, Options, Word};

use crate::among;

pub struct Touch {
    /// As [`Command::path`] gives it.
    pub path: String,
    pub access: Access,
    /// All that is below the path is touched too.
    pub recursive: bool,
    /// A symlink at the end of the path is followed.
    pub follows: bool,
}

/// Programs that show, convert or pack the files that they are given.
const READERS: &str = "cat tac nl head tail less more bat batcat view strings xxd od hexdump hd base64 base32 basenc sort uniq cut \
    paste join column fold fmt rev pr expand diff sdiff colordiff comm zcat gzip bzip2 xz zstd gpg age iconv xclip xsel mail \
    pygmentize highlight xmllint dasel gron";
const READING_MODULES: &str = "json json.tool base64 gzip";
const EDITORS: &str = "vi vim nvim nano emacs ed code";
/// The first operand of these is a pattern or a program.
const FILTERS: &str = "grep egrep fgrep zgrep rg ag ack sed awk gawk mawk jq yq perl";

struct Touches<'a> {
    command: &'a Command,
    found: Vec<Touch>,
}

pub fn touches(command: &Command) -> Vec<Touch> {
    let mut touches = Touches {
        command,
        found: Vec::new(),
    };
    for redirect in &command.redirects {
        touches.add(if redirect.writes { Write } else { Read }, false, [&redirect.target]);
    }
    touches.program();
    touches.found
}

impl Touches<'_> {
    fn add<'w>(&mut self, access: Access, recursive: bool, words: impl IntoIterator<Item = &'w Word>) {
        words
            .into_iter()
            .for_each(|word| self.add_text(access, recursive, word.text()));
    }

    fn add_text(&mut self, access: Access, recursive: bool, text: &str) {
        if !text.is_empty() && text != "-" {
            let follows = access != Delete || text.ends_with('/') || text.ends_with("/.");
            self.found.push(Touch {
                path: self.command.path(text),
                access,
                recursive: recursive || text.contains(ANY_DEPTH),
                follows,
            });
        }
    }

    fn program(&mut self) {
        let (command, program) = (self.command, self.command.program());
        let plain = || command.options("", &[]);
        match program {
            "rm" | "unlink" | "rmdir" | "rimraf" | "trash" | "trash-put" => {
                self.add(
                    Delete,
                    program == "rimraf" || plain().has("rR", "recursive"),
                    plain().operands,
                );
            }
            "shred" | "truncate" | "tee" | "sponge" => {
                self.add(Write, false, command.options("ns", &["size"]).operands)
            }
            "chmod" | "chown" | "touch" => self.add(Write, plain().has("R", "recursive"), plain().operands),
            "cp" | "mv" | "install" | "ln" | "scp" | "rsync" => self.copy(command.args()),
            "docker" | "podman" | "kubectl" | "aws" | "gsutil" | "gcloud" | "rclone" => {
                let at = command
                    .args()
                    .iter()
                    .take(4)
                    .position(|word| among("cp sync copy copyto", word.text()));
                at.into_iter().for_each(|at| self.copy(&command.args()[at + 1..]));
            }
            "dd" => {
                let value = |key| {
                    command
                        .args()
                        .iter()
                        .find_map(|word| word.text().strip_prefix(key))
                        .unwrap_or_default()
                };
                self.add_text(Read, false, value("if="));
                self.add_text(Write, false, value("of="));
            }
            "tar" | "zip" | "7z" => self.archive(),
            "curl" | "wget" | "http" | "https" | "xh" => self.transfer(),
            "gh" if matches!(
                [plain().operand(0), plain().operand(1)],
                ["gist", "create"] | ["release", "upload"]
            ) =>
            {
                self.add(Read, false, plain().operands)
            }
            "gh" => self.add(
                Read,
                false,
                command.options("F", &["body-file"]).values("F", "body-file"),
            ),
            "openssl" => self.openssl(),
            "git" => self.git(),
            _ if among(FILTERS, program) => self.filter(),
            _ if among(EDITORS, program) => [Read, Write]
                .into_iter()
                .for_each(|access| self.add(access, false, plain().operands)),
            _ if among(READERS, program) => self.add(Read, false, plain().operands),
            "python" | "python3" if matches!(command.args(), [flag, module, ..] if flag.text() == "-m" && among(READING_MODULES, module.text())) => {
                self.add(
                    Read,
                    false,
                    Options::anywhere(&command.args()[2..], "", &["indent"])
                        .operands
                        .into_iter()
                        .take(1),
                )
            }
            _ if among("python python3 node ruby php deno bun", program) => self.inline_code(),
            _ => {}
        }
    }

    fn copy(&mut self, args: &[Word]) {
        let program = self.command.program();
        let options = match program {
            "scp" => Options::anywhere(args, "iPoFJlc", &[]),
            "rsync" => Options::anywhere(args, "ef", &["exclude", "include", "filter", "rsh", "exclude-from"]),
            _ => Options::anywhere(args, "tmog", &["target-directory", "exclude", "include"]),
        };
        let mut sources = options.operands.clone();
        let Some(target) = options.values("t", "target-directory").last().or_else(|| sources.pop()) else {
            return;
        };
        // What follows `host:` is not here, but its name still tells what it is.
        let local = |word: &Word| !word.text().split('/').next().unwrap_or_default().contains(':');
        for source in sources {
            let text = if local(source) {
                source.text()
            } else {
                source.text().split_once(':').map_or("", |parts| parts.1)
            };
            match program {
                "ln" => {}
                "mv" => [Read, Delete]
                    .into_iter()
                    .for_each(|access| self.add_text(access, access == Read, text)),
                _ => self.add_text(Read, true, text),
            }
            if local(target) && !target.text().starts_with("/dev/") {
                let copy = format!("{}/{}", target.text(), text.rsplit('/').next().unwrap_or_default());
                self.add_text(Write, false, &copy);
                if program == "rsync" && options.has("", "delete") && !options.has("n", "dry-run") {
                    self.add_text(Delete, true, &format!("{copy}/{ANY_DEPTH}/*"));
                }
            }
        }
        if local(target) {
            self.add(Write, false, [target]);
        }
    }

    fn archive(&mut self) {
        let command = self.command;
        let options = command.options(
            if command.program() == "tar" { "fCTX" } else { "" },
            &["file", "directory", "exclude"],
        );
        let old_style = command.args().first().map_or("", Word::text);
        if command.program() != "tar" {
            let listed = command
                .args()
                .iter()
                .take_while(|word| word.text() != "-x")
                .filter(|word| !word.text().starts_with('-'));
            self.add(Read, true, listed.skip(1));
        } else if options.has("cru", "create") || !old_style.starts_with('-') && old_style.contains('c') {
            let folder = options.values("C", "directory").last().map_or(".", Word::text);
            for text in options.operands.iter().map(|word| word.text()) {
                self.add_text(
                    Read,
                    true,
                    &if text.starts_with('/') {
                        text.into()
                    } else {
                        format!("{folder}/{text}")
                    },
                );
            }
        }
    }

    fn transfer(&mut self) {
        let command = self.command;
        let options = command.options(
            "oOTdFH",
            &["output", "output-document", "upload-file", "post-file", "body-file"],
        );
        let (letter, long) = if command.program() == "wget" {
            ("O", "output-document")
        } else {
            ("o", "output")
        };
        self.add(Write, false, options.values(letter, long));
        ["upload-file", "post-file", "body-file"]
            .into_iter()
            .for_each(|long| self.add(Read, false, options.values("T", long)));
        for text in command
            .args()
            .iter()
            .map(Word::text)
            .filter(|text| !text.contains("://"))
        {
            let file = text
                .split_once('@')
                .or(text.split_once("=<"))
                .map_or("", |parts| parts.1);
            self.add_text(Read, false, file.split(';').next().unwrap_or_default());
        }
    }

    fn openssl(&mut self) {
        let args = self.command.args();
        let shows_none = args
            .iter()
            .any(|word| among("-pubout -out -check -modulus req x509 dgst", word.text()));
        self.add(
            Read,
            false,
            args.windows(2)
                .filter(|pair| pair[0].text() == "-in" && !shows_none)
                .map(|pair| &pair[1]),
        );
    }

    fn git(&mut self) {
        let Some(git) = self.command.git_subcommand() else {
            return;
        };
        let (options, mut inner) = (
            git.options("m", &[]),
            Touches {
                command: &git,
                found: Vec::new(),
            },
        );
        match git.program() {
            "add" | "diff" | "blame" if !options.has("", "stat") && !options.has("", "name-only") => {
                inner.add(Read, false, options.operands)
            }
            "show" | "cat-file" => options
                .operands
                .iter()
                .filter_map(|word| word.text().split_once(':'))
                .for_each(|(_, path)| inner.add_text(Read, false, path)),
            "rm" | "mv" if !options.has("", "cached") => inner.add(Delete, false, options.operands),
            "checkout" | "restore" if !options.has("S", "staged") => inner.add(Write, false, options.operands),
            _ => {}
        }
        self.found.extend(inner.found);
    }

    fn filter(&mut self) {
        let program = self.command.program();
        let searches = program.ends_with("grep") || among("rg ag ack", program);
        let valued = match program {
            "rg" => "efABCmgtT",
            "jq" | "yq" => "f",
            "perl" => "eE",
            _ if searches => "efABCm",
            "sed" => "ef",
            _ => "fFv",
        };
        let options = self.command.options(
            valued,
            &[
                "regexp",
                "file",
                "expression",
                "glob",
                "type",
                "include",
                "exclude",
                "exclude-dir",
            ],
        );
        let given_apart = ["e", "f"]
            .into_iter()
            .zip(["regexp", "file"])
            .any(|(letter, long)| options.values(letter, long).next().is_some());
        let files = options.operands.iter().copied().skip(usize::from(!given_apart));
        if !searches && options.has("i", "in-place") {
            self.add(Write, false, files);
        } else if !(searches
            && (options.has("qlLc", "quiet") || options.has("", "count") || options.has("", "files-with-matches")))
        {
            self.add(Read, searches, files);
            self.add(
                Read,
                false,
                options
                    .values("g", "include")
                    .chain(options.values("", "glob"))
                    .filter(|glob| searches && !glob.text().starts_with('!')),
            );
        }
    }

    /// Files that a one-liner opens or deletes by a literal name.
    fn inline_code(&mut self) {
        let options = Options::leading(self.command.args(), "cerp", &["eval", "print"]);
        let codes = options.values("cerp", "eval").chain(
            self.command
                .stdin
                .as_ref()
                .filter(|_| matches!(options.operand(0), "" | "-")),
        );
        for code in codes {
            for (before, after) in code.text().split('(').zip(code.text().split('(').skip(1)) {
                let name = before
                    .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap_or_default();
                let mut pieces = after.split(['\'', '"']);
                if among("rmtree rm_rf rmSync", name) && after.starts_with(['\'', '"']) {
                    self.add_text(Delete, true, pieces.clone().nth(1).unwrap_or_default());
                }
                if among(
                    "open read readFile readFileSync file_get_contents Path expanduser dotenv_values",
                    name,
                ) && pieces.next() == Some("")
                {
                    let (path, mode) = (
                        pieces.next().unwrap_or_default(),
                        pieces.nth(1).filter(|mode| mode.len() < 3).unwrap_or_default(),
                    );
                    self.add_text(if mode.starts_with(['w', 'a']) { Write } else { Read }, false, path);
                }
            }
        }
    }
}
