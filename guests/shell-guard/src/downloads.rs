//! Code that runs straight from the network, with nobody having read it.

use guard_kit::{Objection, Rule, Touch, among};
use wasmhook_sdk::Access;
use wasmhook_shell::{Command, Options, Word};

use crate::object;

pub static RULE: Rule = Rule {
    name: "download-run",
    asks: false,
};

const DOWNLOADERS: &str = "curl wget fetch http https xh aria2c";
const SHELLS: &str = "sh bash zsh dash ksh ash fish source .";
const INTERPRETERS: &str = "python perl ruby node php lua pwsh deno bun";

/// What the line has downloaded so far.
#[derive(Default)]
pub struct Downloads {
    commands: Vec<usize>,
    files: Vec<String>,
}

impl Downloads {
    pub fn check(&mut self, index: usize, command: &Command, touched: &[Touch]) -> Option<Objection> {
        if among(DOWNLOADERS, command.program()) {
            self.note(index, command, touched);
        }
        let runs = !self.commands.is_empty() && self.runs_download(command, touched);
        runs.then(|| object(&RULE, command, "would run a download that nobody has read, with all your rights. Save it to a file, read it, and then run it."))
    }

    fn note(&mut self, index: usize, command: &Command, touched: &[Touch]) {
        self.commands.push(index);
        self.files.extend(
            touched
                .iter()
                .filter(|touch| touch.access == Access::Write)
                .map(|touch| touch.path.clone()),
        );
        if (command.program() == "wget") != command.options("oHXdu", &[]).has("O", "remote-name") {
            let urls = command
                .args()
                .iter()
                .map(Word::text)
                .filter(|text| text.contains("://"));
            self.files.extend(
                urls.filter_map(|url| url.split('?').next()?.rsplit('/').next())
                    .map(|name| command.path(name)),
            );
        }
    }

    fn runs_download(&self, command: &Command, touched: &[Touch]) -> bool {
        let fetched = |word: &Word| {
            let first = self.commands.partition_point(|&index| index < word.sources().start);
            self.commands
                .get(first)
                .is_some_and(|index| word.sources().contains(index))
        };
        let saved = |word: &Word| self.files.contains(&command.path(word.text()));
        let piped = || {
            command.stdin.as_ref().is_some_and(fetched)
                || touched
                    .iter()
                    .any(|touch| touch.access == Access::Read && self.files.contains(&touch.path))
        };
        let program = command.program();
        let is_shell = among(SHELLS, program);
        if program == "eval" {
            return command.args().iter().any(fetched);
        }
        if !is_shell
            && !among(
                INTERPRETERS,
                program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
            )
        {
            let becomes_root = program == "su" && command.args().len() < 2
                || program == "sudo" && matches!(command.args(), [flag] if among("-s -i", flag.text()));
            return becomes_root && piped()
                || command
                    .words
                    .first()
                    .is_some_and(|word| fetched(word) || word.text().contains('/') && saved(word));
        }
        let options = Options::leading(command.args(), if is_shell { "coO" } else { "ceErmp" }, &["eval"]);
        // PHP gives what follows `--` to the script on its standard input.
        let script = options
            .operands
            .first()
            .filter(|_| program != "php" || options.before_dashes != Some(0));
        let reads_stdin = |script: &Word| is_shell && options.has("s", "") || among("- /dev/stdin", script.text());
        match (
            options.values(if is_shell { "c" } else { "ceErmp" }, "eval").next(),
            script,
        ) {
            _ if is_shell && options.has("n", "") => false,
            (Some(code), _) => fetched(code) && code.text().trim().chars().count() == 1,
            (None, Some(script)) if !reads_stdin(script) => fetched(script) || saved(script),
            _ => piped(),
        }
    }
}
