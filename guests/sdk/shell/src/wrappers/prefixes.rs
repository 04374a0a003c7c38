//! Programs that stand before a command and run it, such as `sudo`, `env` and `uv run`.

use std::rc::Rc;

use super::{as_line, words_after};
use crate::path::known_folder;
use crate::walk::Walker;
use crate::word::owned;
use crate::{Command, Options, Word};

struct Prefix {
    /// A program, or a program and its subcommand.
    name: &'static str,
    short_with_value: &'static str,
    long_with_value: &'static [&'static str],
    /// How many operands stand before the command, such as the duration of `timeout`.
    own_operands: usize,
    /// The command is a package's name, which may have a version, as in `prisma@6`.
    takes_package: bool,
    /// All that stands before `--` is its own.
    needs_dashes: bool,
}

const PREFIXES: &[Prefix] = &[
    Prefix::new("sudo").with_values("ugpCDhRrtTU", &["user", "group", "chdir", "prompt", "host"]),
    Prefix::new("doas").with_values("uC", &[]),
    Prefix::new("env").with_values("uCS", &["unset", "chdir", "split-string"]),
    Prefix::new("timeout")
        .with_values("ks", &["kill-after", "signal"])
        .with_operand(),
    Prefix::new("nice").with_values("n", &["adjustment"]),
    Prefix::new("ionice").with_values("cn", &["class", "classdata"]),
    Prefix::new("stdbuf").with_values("ioe", &[]),
    Prefix::new("time").with_values("fo", &["format", "output"]),
    Prefix::new("exec").with_values("a", &[]),
    Prefix::new("command"),
    Prefix::new("builtin"),
    Prefix::new("nohup"),
    Prefix::new("setsid"),
    Prefix::new("busybox"),
    Prefix::new("chronic"),
    Prefix::new("unbuffer"),
    Prefix::new("caffeinate").with_values("tw", &[]),
    // The `h` is the last letter of `-arch NAME`.
    Prefix::new("arch").with_values("hd", &[]),
    Prefix::new("sandbox-exec").with_values("fnpD", &[]),
    Prefix::new("xvfb-run").with_values("nsef", &[]),
    Prefix::new("strace").with_values("eops", &[]),
    Prefix::new("taskset").with_operand(),
    Prefix::new("flock").with_values("wE", &["timeout"]).with_operand(),
    Prefix::new("gtimeout").with_values("ks", &[]).with_operand(),
    Prefix::new("toybox"),
    Prefix::new("shx"),
    Prefix::new("noglob"),
    Prefix::new("nocorrect"),
    Prefix::new("repeat").with_operand(),
    Prefix::new("fakeroot"),
    Prefix::new("ltrace").with_values("eops", &[]),
    Prefix::new("pkexec").with_values("", &["user"]),
    Prefix::new("run0").with_values("ugD", &["user", "group"]),
    Prefix::new("gosu").with_operand(),
    Prefix::new("chrt").with_operand(),
    Prefix::new("chroot").with_operand(),
    Prefix::new("unshare").with_values("RwSG", &["root", "wd", "setuid", "setgid", "propagation"]),
    Prefix::new("nsenter").with_values("tSG", &["target"]),
    Prefix::new("systemd-run").with_values("upEM", &["unit", "property", "setenv", "uid", "gid"]),
    Prefix::new("npx")
        .with_values("pc", &["package", "call"])
        .for_packages(),
    Prefix::new("bunx").with_values("p", &[]).for_packages(),
    Prefix::new("bun x").with_values("p", &[]).for_packages(),
    Prefix::new("pnpx").for_packages(),
    Prefix::new("uvx")
        .with_values("p", &["from", "with", "python"])
        .for_packages(),
    Prefix::new("pipx run").with_values("", &["spec", "python"]),
    Prefix::new("cross-env"),
    Prefix::new("dotenv").with_values("efv", &[]),
    Prefix::new("uv run").with_values(
        "p",
        &["with", "python", "env-file", "project", "package", "extra", "group"],
    ),
    Prefix::new("poetry run"),
    Prefix::new("pipenv run"),
    Prefix::new("bundle exec"),
    Prefix::new("pdm run"),
    Prefix::new("hatch run"),
    Prefix::new("rye run"),
    Prefix::new("pixi run").with_values("e", &["environment"]),
    Prefix::new("pnpm exec").with_values("CF", &["dir", "filter"]),
    Prefix::new("pnpm dlx").with_values("", &["package"]).for_packages(),
    Prefix::new("npm exec")
        .with_values("wc", &["workspace", "package", "prefix", "call"])
        .for_packages(),
    Prefix::new("npm x")
        .with_values("wc", &["workspace", "package", "prefix", "call"])
        .for_packages(),
    Prefix::new("yarn exec"),
    Prefix::new("yarn dlx").with_values("p", &["package"]).for_packages(),
    Prefix::new("aws-vault exec").after_dashes(),
    Prefix::new("doppler run").after_dashes(),
    Prefix::new("dotenvx run").after_dashes(),
    Prefix::new("infisical run").after_dashes(),
    Prefix::new("mise exec").after_dashes(),
    Prefix::new("op run").after_dashes(),
    Prefix::new("railway run").with_values("es", &["environment", "service"]),
    Prefix::new("direnv exec").with_operand(),
    Prefix::new("conda run").with_values("np", &["name", "prefix"]),
];

impl Prefix {
    const fn new(name: &'static str) -> Self {
        Self {
            name,
            short_with_value: "",
            long_with_value: &[],
            own_operands: 0,
            takes_package: false,
            needs_dashes: false,
        }
    }

    /// Names the options that take a value.
    const fn with_values(mut self, short: &'static str, long: &'static [&'static str]) -> Self {
        self.short_with_value = short;
        self.long_with_value = long;
        self
    }

    const fn with_operand(mut self) -> Self {
        self.own_operands += 1;
        self
    }

    const fn for_packages(mut self) -> Self {
        self.takes_package = true;
        self
    }

    const fn after_dashes(mut self) -> Self {
        self.needs_dashes = true;
        self
    }

    /// The prefix that a command starts with, and the words after its name.
    fn of(command: &Command) -> Option<(&'static Self, &[Word])> {
        let program = command.program();
        let initial = program.as_bytes().first()?;
        // The first byte rules out nearly every prefix, for much less fuel.
        for prefix in PREFIXES.iter().filter(|prefix| prefix.name.as_bytes()[0] == *initial) {
            let (name, subcommand) = prefix.name.split_once(' ').unwrap_or((prefix.name, ""));
            if name == program
                && let Some(rest) = prefix.words_after(subcommand, command.args())
            {
                return Some((prefix, rest));
            }
        }
        None
    }

    /// Options may stand before the subcommand, as in `pnpm --filter api exec`.
    fn words_after<'a>(&self, subcommand: &str, args: &'a [Word]) -> Option<&'a [Word]> {
        if subcommand.is_empty() {
            return Some(args);
        }
        let options = Options::leading(args, self.short_with_value, self.long_with_value);
        if options.operand(0) != subcommand {
            return None;
        }
        let rest = &args[args.len() + 1 - options.operands.len()..];
        if self.needs_dashes {
            words_after(rest, &["--"])
        } else {
            Some(rest)
        }
    }

    /// The short option that sets the command's working directory, if there is one.
    fn chdir_letter(&self) -> &'static str {
        match self.name {
            "env" => "C",
            "sudo" => "D",
            _ => "",
        }
    }
}

impl Walker<'_> {
    pub(super) fn try_prefix(&mut self, command: &Command) -> bool {
        let Some((prefix, after_name)) = Prefix::of(command) else {
            return false;
        };
        let options = Options::leading(after_name, prefix.short_with_value, prefix.long_with_value);
        let operands = options.operands.get(prefix.own_operands..).unwrap_or_default();
        // `env -` starts with an empty environment.
        let sets_environment = |word: &Word| word.text().contains('=') || word.text() == "-";
        let assignment_count = operands.iter().take_while(|word| sets_environment(word)).count();
        let (assignments, inner) = operands.split_at(assignment_count);
        match prefix.name {
            // `command -v` only looks the name up.
            "command" if options.has("vV", "") => return false,
            // These stay in the same shell, where a `cd` lasts.
            "command" | "builtin" | "time" => self.run(owned(inner), Vec::new()),
            _ => self.subshell(|walker| {
                for folder in options.values(prefix.chdir_letter(), "chdir") {
                    walker.env.move_to(known_folder(command.path(folder.text())));
                }
                if prefix.name == "env" {
                    walker.withhold_variables(&options);
                }
                for assignment in assignments {
                    if let Some((name, value)) = assignment.text().split_once('=') {
                        walker.set_variable(name, vec![assignment.with_text(value)]);
                        walker.set_exported(name, true);
                    }
                }
                walker.run_prefixed(prefix, command, &options, inner);
            }),
        }
        true
    }

    /// `env -i`, `env -` and `env -u NAME`.
    fn withhold_variables(&mut self, options: &Options<'_>) {
        if options.has("i", "ignore-environment") || options.operand(0) == "-" {
            self.env.exported = Rc::default();
            self.env.inherits_none = true;
        }
        for name in options.values("u", "unset") {
            self.set_exported(name.text(), false);
        }
    }

    /// Runs `inner`, the words after the prefix. A few prefixes can take code instead.
    fn run_prefixed(&mut self, prefix: &Prefix, command: &Command, options: &Options<'_>, inner: &[&Word]) {
        if prefix.name == "env"
            && let Some(start) = options.values("S", "split-string").last()
        {
            self.run_in_new_shell(&as_line(&[&[start], inner].concat()), &[]);
            return;
        }
        if prefix.takes_package
            && let Some(code) = options.values("c", "call").last()
        {
            self.run_in_new_shell(code, &[]);
            return;
        }
        match (prefix.name, inner) {
            (_, [package, args @ ..]) if prefix.takes_package => {
                let program = package.with_text(without_version(package.text()));
                self.run([vec![program], owned(args)].concat(), Vec::new());
            }
            ("flock", [flag, code]) if flag.text() == "-c" => self.run_in_new_shell(code, &[]),
            ("repeat", [open, body @ ..]) if open.text() == "{" => {
                let first_command = body.split(|word| word.text() == "}").next().unwrap_or_default();
                self.run(owned(first_command), Vec::new());
            }
            ("sudo", []) if options.has("si", "") => self.run_stdin_in_new_shell(command, &[]),
            _ => self.run(owned(inner), Vec::new()),
        }
    }
}

/// The `@` at the start of `@scope/tool` begins no version.
fn without_version(package: &str) -> &str {
    match package.rsplit_once('@') {
        Some((name, _version)) if !name.is_empty() => name,
        _ => package,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{command_line, last_command};

    /// Compares the line's last command, which is the wrapper itself if that runs nothing.
    #[track_caller]
    fn check(line: &str, expected: &str) {
        assert_eq!(command_line(&last_command(line)), expected, "{line}");
    }

    #[test]
    fn a_prefixs_own_words_are_skipped() {
        check("sudo -u bob a -u b", "a -u b");
        check("/usr/bin/sudo --user=bob -- a", "a");
        check("timeout -k 1 30 a b", "a b");
        check("nice -n 5 nohup a", "a");
        check("env -u X Y=1 a", "a");
        check("flock /tmp/lock a", "a");
        check("uv run --with rich a", "a");
        check("direnv exec . a", "a");
    }

    #[test]
    fn some_take_code() {
        check("env -S 'a b' c", "a b c");
        check("flock /tmp/lock -c 'a; b'", "b");
        check("echo a | sudo -i", "a");
    }

    #[test]
    fn the_environment_is_the_commands_alone() {
        check("env X=1 sh -c 'a $X'", "a 1");
        check("X=1; env X=2 a; b $X", "b 1");
        check("env -C docs sh -c 'a $PWD'", "a /shop/docs");
        check("sudo -D /a b; c $PWD", "c /shop");
        check("command cd /a; b $PWD", "b /a");
    }

    #[test]
    fn other_uses_run_nothing() {
        check("command -v a", "command -v a");
        check("uv pip list", "uv pip list");
        check("uv run", "uv run");
        check("'uv run'", "uv run");
        check("env", "env");
    }
}
