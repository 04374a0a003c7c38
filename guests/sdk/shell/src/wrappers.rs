//! Programs that run another command, given as their arguments or as text.

mod applescript;
mod fd;
mod find;
mod one_liners;
mod prefixes;
mod remote;
mod shells;
mod xargs;

use crate::path::known_folder;
use crate::shell_names::is_shell;
use crate::walk::Walker;
use crate::word::owned;
use crate::{Command, Options, SOME_NAME, Word};

impl Walker<'_> {
    /// Walks what the command would run, and says whether it is a wrapper.
    pub fn try_wrapper(&mut self, command: &Command) -> bool {
        match command.program() {
            "find" => self.find(command),
            "fd" | "fdfind" => self.fd(command),
            "script" => self.script_recorder(command),
            "xargs" | "parallel" => self.xargs(command),
            "ssh" => self.ssh(command),
            "su" | "runuser" => self.su(command),
            "at" | "batch" => self.run_stdin_in_new_shell(command, &[]),
            "osascript" => self.osascript(command),
            "watch" => self.watch(command),
            "docker" | "podman" | "docker-compose" | "kubectl" => return self.try_container(command),
            "source" | "." => return self.try_source(command),
            "git" => return self.try_git(command),
            program if is_shell(program) => return self.try_shell(command),
            "nix-shell" | "sg" | "tmux" => return self.try_trailing_code(command),
            _ => {
                self.one_liner(command);
                return self.try_prefix(command);
            }
        }
        true
    }

    fn su(&mut self, command: &Command) {
        let options = command.options("cus", &["command"]);
        match options.values("c", "command").last() {
            Some(code) => self.run_in_new_shell(code, &[]),
            None if command.program() == "runuser" && options.has("u", "user") => {
                let inner = Options::leading(command.args(), "ug", &["user"]).operands;
                self.subshell(|walker| walker.run(owned(&inner), Vec::new()));
            }
            None => self.run_stdin_in_new_shell(command, &[]),
        }
    }

    fn watch(&mut self, command: &Command) {
        let options = Options::leading(command.args(), "n", &["interval"]);
        self.run_in_new_shell(&as_line(&options.operands), &[]);
    }

    /// `script -c CODE`, and `script FILE COMMAND` on macOS.
    fn script_recorder(&mut self, command: &Command) {
        if let Some(code) = command.options("c", &["command"]).values("c", "command").last() {
            return self.run_in_new_shell(code, &[]);
        }
        let options = Options::leading(command.args(), "t", &[]);
        let after_file = options.operands.get(1..).unwrap_or_default();
        self.subshell(|walker| walker.run(owned(after_file), Vec::new()));
    }

    /// Programs whose last argument is code, if one of these words comes before it.
    fn try_trailing_code(&mut self, command: &Command) -> bool {
        let keywords = ["--run", "-c", "new", "new-session", "new-window", "split-window"];
        let Some([.., code]) = words_after(command.args(), &keywords) else {
            return false;
        };
        self.run_in_new_shell(code, &[]);
        true
    }

    /// `git submodule foreach`, `git bisect run`, `git rebase --exec`, and an alias for a shell command.
    fn try_git(&mut self, command: &Command) -> bool {
        let Some(subcommand) = command.git_subcommand() else {
            return false;
        };
        let mut folder = subcommand.cwd.clone();
        let code = match (subcommand.words.first().map_or("", Word::text), subcommand.args()) {
            ("submodule", args) => {
                folder = known_folder(subcommand.path(&SOME_NAME.to_string()));
                let after_foreach = words_after(args, &["foreach"]).unwrap_or_default();
                as_line(&Options::leading(after_foreach, "", &[]).operands)
            }
            ("bisect", [verb, words @ ..]) if verb.text() == "run" => Word::join(words, " "),
            ("rebase", _) => as_line(&Vec::from_iter(
                subcommand.options("x", &["exec"]).values("x", "exec").last(),
            )),
            (alias, _) if alias.starts_with('!') => Word::new(&Word::join(&subcommand.words, " ").text()[1..]),
            _ => return false,
        };
        self.subshell(|walker| {
            walker.env.move_to(folder);
            walker.run_in_new_shell(&code, &[]);
        });
        true
    }
}

/// Words joined into a line of code, as a program does that hands its arguments to a shell.
fn as_line(words: &[&Word]) -> Word {
    Word::join(&owned(words), " ")
}

/// What follows the first word that is one of `keywords`.
fn words_after<'a>(words: &'a [Word], keywords: &[&str]) -> Option<&'a [Word]> {
    let at = words.iter().position(|word| keywords.contains(&word.text()))?;
    Some(&words[at + 1..])
}

#[cfg(test)]
mod tests {
    use crate::testing::{check_command_lines as check, command_lines};

    #[test]
    fn code_in_arguments() {
        check("su bob -c 'a; b'", &["su bob -c a; b", "a", "b"]);
        check("watch -n 5 'a | b'", &["watch -n 5 a | b", "a", "b"]);
        check(
            "git submodule foreach --recursive a b",
            &["git submodule foreach --recursive a b", "a b"],
        );
    }

    #[test]
    fn each_of_these_runs_a_command() {
        for line in [
            "$SHELL -c 'a b'",
            "sudo \"$SHELL\" -lc 'a b'",
            "bash.exe -c 'a b'",
            "script -qc 'a b' /dev/null",
            "script -q /dev/null a b",
            "arch -arm64e a b",
            "arch -arch x86_64 a b",
            "sandbox-exec -f build.sb a b",
            "unshare -r --net a b",
            "parallel 'a {}' ::: b",
            "parallel ::: 'a b'",
            "tmux new -d -s x 'a b'",
            "git -c 'alias.x=!a' x b",
            "git rebase -x 'a b' main",
            "git bisect run a b",
            "npx -y a@latest b",
            "npx -c 'a b'",
            "npx shx a b",
            "runuser -u root -- a b",
            "echo a b | at now",
            "bash -c \"$(declare -f f); a b\"",
            "pnpm --filter api exec a b",
            "yarn dlx a b",
            "aws-vault exec prod -- a b",
            "op run --env-file=x -- a b",
        ] {
            assert_eq!(command_lines(line).last().unwrap(), "a b", "{line}");
        }
    }

    #[test]
    fn wrappers_nest() {
        check(
            "sudo nice sh -c a",
            &["sudo nice sh -c a", "nice sh -c a", "sh -c a", "a"],
        );
    }

    #[test]
    fn other_programs_run_nothing() {
        check("echo sudo a", &["echo sudo a"]);
        check("git commit -m foreach", &["git commit -m foreach"]);
    }
}
