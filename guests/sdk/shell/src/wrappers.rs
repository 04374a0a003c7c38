//! Programs that run another command, given as their arguments or as text.

use crate::command::known_folder;
use crate::walk::Walker;
use crate::{Command, Options, Place, Word};

const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "mksh"];

#[rustfmt::skip]
const CONTAINER_OPTIONS: &[&str] = &[
    "env", "env-file", "user", "workdir", "volume", "name", "network", "entrypoint", "publish", "platform", "mount", "index",
];

/// A program's leading words, its options that take a value, and how many operands stand before the command.
#[rustfmt::skip]
const WRAPPERS: &[(&str, &str, &[&str], usize)] = &[
    ("sudo", "ugpCDhRrtTU", &["user", "group", "chdir", "prompt", "host"], 0), ("doas", "uC", &[], 0),
    ("env", "uCS", &["unset", "chdir", "split-string"], 0), ("timeout", "ks", &["kill-after", "signal"], 1),
    ("nice", "n", &["adjustment"], 0), ("ionice", "cn", &["class", "classdata"], 0), ("stdbuf", "ioe", &[], 0),
    ("time", "fo", &["format", "output"], 0), ("exec", "a", &[], 0), ("command", "", &[], 0), ("builtin", "", &[], 0),
    ("nohup", "", &[], 0), ("setsid", "", &[], 0), ("busybox", "", &[], 0), ("chronic", "", &[], 0), ("unbuffer", "", &[], 0),
    ("caffeinate", "tw", &[], 0), ("xvfb-run", "nsef", &[], 0), ("strace", "eops", &[], 0), ("taskset", "", &[], 1),
    ("flock", "wE", &["timeout"], 1), ("npx", "p", &["package"], 0), ("bunx", "p", &[], 0), ("pnpx", "", &[], 0),
    ("uvx", "p", &["from", "with", "python"], 0), ("cross-env", "", &[], 0), ("dotenv", "efv", &[], 0),
    ("uv run", "p", &["with", "python", "env-file", "project", "package", "extra", "group"], 0), ("poetry run", "", &[], 0),
    ("pipenv run", "", &[], 0), ("bundle exec", "", &[], 0), ("pnpm exec", "", &[], 0), ("pnpm dlx", "", &[], 0),
    ("npm exec", "", &[], 0), ("direnv exec", "", &[], 1), ("conda run", "np", &["name", "prefix"], 0),
];

impl Walker<'_> {
    /// Whether the command was one of these.
    pub fn wrapper(&mut self, command: &Command) -> bool {
        let (program, args) = (command.program(), command.args());
        match program {
            "find" => self.find(command),
            "xargs" | "parallel" => self.xargs(command),
            "docker" | "podman" | "docker-compose" | "kubectl" => return self.container(command),
            "source" | "." if args.first().is_some_and(|file| file.text() == "/dev/stdin") => {
                self.shell_on(command.stdin.as_ref(), &[])
            }
            "su" | "runuser" => self.shell_on(
                command
                    .options("cus", &["command"])
                    .values("c", "command")
                    .last()
                    .or(command.stdin.as_ref()),
                &[],
            ),
            "watch" => self.shell_on(Some(&joined(&Options::leading(args, "n", &["interval"]).operands)), &[]),
            "ssh" => {
                let options = Options::leading(args, "bcDEeFIiJLlmOopQRSWw", &[]);
                let line = options.operands.get(1..).filter(|words| !words.is_empty()).map(joined);
                self.elsewhere(Place::Remote, |walker| {
                    walker.shell_on(line.as_ref().or(command.stdin.as_ref()), &[])
                });
            }
            "git" => {
                let Some(git) = command.git_subcommand().filter(|git| git.program() == "submodule") else {
                    return false;
                };
                let after = git
                    .args()
                    .iter()
                    .position(|word| word.text() == "foreach")
                    .map_or(&[][..], |at| &git.args()[at + 1..]);
                self.shell_on(Some(&joined(&Options::leading(after, "", &[]).operands)), &[]);
            }
            _ if SHELLS.contains(&program) => {
                let options = Options::leading(args, "oO", &["rcfile", "init-file"]);
                match options.operands.as_slice() {
                    _ if options.has("n", "") => {}
                    [code, rest @ ..] if options.has("c", "") => {
                        self.shell_on(Some(code), rest.get(1..).unwrap_or_default())
                    }
                    rest if options.has("s", "") || matches!(options.operand(0), "" | "-" | "/dev/stdin") => {
                        self.shell_on(command.stdin.as_ref(), rest)
                    }
                    _ => return false,
                }
            }
            _ => return self.prefix(command),
        }
        true
    }

    fn shell_on(&mut self, code: Option<&Word>, parameters: &[&Word]) {
        let Some(code) = code else { return };
        self.subshell(|walker| {
            walker.shell.stdin.take_if(|stdin| **stdin == *code);
            walker.set("@", owned(parameters));
            walker.source(code.text());
        });
    }

    fn elsewhere(&mut self, place: Place, work: impl FnOnce(&mut Self)) {
        self.subshell(|walker| {
            (walker.shell.place, walker.shell.cwd) = (place, None);
            walker.shell.variables.clear();
            work(walker);
        });
    }

    fn prefix(&mut self, command: &Command) -> bool {
        let (program, second) = (command.program(), command.args().first().map(Word::text));
        let fits = |name: &str| {
            name.strip_prefix(program)
                .is_some_and(|rest| rest.is_empty() || second.is_some() && rest.strip_prefix(' ') == second)
        };
        let Some(&(name, short, long, skipped)) = WRAPPERS.iter().find(|wrapper| fits(wrapper.0)) else {
            return false;
        };
        let options = Options::leading(&command.words[name.split(' ').count()..], short, long);
        let operands = options.operands.get(skipped..).unwrap_or_default();
        let (assignments, inner) = operands.split_at(
            operands
                .iter()
                .take_while(|word| word.text().contains('=') || word.text() == "-")
                .count(),
        );
        let follow = |walker: &mut Self| match (
            options.values("S", "split-string").last().filter(|_| name == "env"),
            inner,
        ) {
            (Some(line), _) => walker.shell_on(Some(&joined(&[&[line], inner].concat())), &[]),
            (_, [flag, code]) if name == "flock" && flag.text() == "-c" => walker.shell_on(Some(code), &[]),
            (_, []) if name == "sudo" && options.has("si", "") => walker.shell_on(command.stdin.as_ref(), &[]),
            _ => walker.run(owned(inner), Vec::new()),
        };
        match name {
            "command" if options.has("vV", "") => return false,
            // These stay in the same shell, where a `cd` lasts.
            "command" | "builtin" | "time" => follow(self),
            _ => self.subshell(|walker| {
                let moves = match name {
                    "env" => "C",
                    "sudo" => "D",
                    _ => "",
                };
                options
                    .values(moves, "chdir")
                    .for_each(|folder| walker.shell.cwd = known_folder(command.path(folder.text())));
                for (word, (name, value)) in assignments
                    .iter()
                    .filter_map(|word| Some((word, word.text().split_once('=')?)))
                {
                    walker.set(name, vec![word.with_text(value)]);
                }
                follow(walker);
            }),
        }
        true
    }

    fn xargs(&mut self, command: &Command) {
        let options = Options::leading(
            command.args(),
            "aEdILnPsj",
            &["arg-file", "delimiter", "max-args", "max-procs", "jobs"],
        );
        let listed = options.operands.iter().position(|word| word.text() == ":::");
        let words = owned(&options.operands[..listed.unwrap_or(options.operands.len())]);
        let braces = words.iter().any(|word| word.text().contains("{}"))
            && (command.program() == "parallel" || options.has("i", "replace"));
        let mark = options
            .values("I", "replace")
            .last()
            .map(Word::text)
            .filter(|mark| !mark.is_empty())
            .or(braces.then_some("{}"));
        let stdin = command
            .stdin
            .clone()
            .filter(|_| !options.has("a", "arg-file"))
            .unwrap_or_else(Word::unknown);
        let by_line = mark.is_some() || options.has("0d", "null");
        let pieces = stdin
            .text()
            .split(|c: char| c == '\n' || c == ' ' && !by_line)
            .filter(|piece| !piece.is_empty());
        let items = listed.map_or_else(
            || pieces.map(|piece| stdin.with_text(piece)).collect(),
            |at| owned(&options.operands[at + 1..]),
        );
        self.subshell(|walker| {
            walker.shell.stdin = None;
            match mark {
                _ if words.is_empty() => walker.printed += stdin.text(),
                Some(mark) => walker.run_for_each(&words, mark, &items),
                None => walker.run([words, items].concat(), Vec::new()),
            }
        });
    }

    fn container(&mut self, command: &Command) -> bool {
        let args = command.args();
        let Some(at) = args.iter().position(|word| matches!(word.text(), "exec" | "run")) else {
            return false;
        };
        let inner = match command.program() {
            "kubectl" => args
                .iter()
                .skip_while(|word| word.text() != "--")
                .skip(1)
                .cloned()
                .collect(),
            _ => owned(
                Options::leading(&args[at + 1..], "euwvpm", CONTAINER_OPTIONS)
                    .operands
                    .get(1..)
                    .unwrap_or_default(),
            ),
        };
        self.elsewhere(Place::Container, |walker| walker.run(inner, Vec::new()));
        true
    }
}

fn owned(words: &[&Word]) -> Vec<Word> {
    words.iter().map(|&word| word.clone()).collect()
}

fn joined(words: &[&Word]) -> Word {
    Word::join(&owned(words), " ")
}
