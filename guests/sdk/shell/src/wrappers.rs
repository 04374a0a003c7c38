//! Programs that run another command, given as their arguments or as text.

mod find;
mod prefixes;
mod remote;
mod shells;
mod xargs;

use crate::walk::Walker;
use crate::word::owned;
use crate::{Command, Options, Word};

impl Walker<'_> {
    /// Walks what the command would run, and says whether it is a wrapper.
    pub fn try_wrapper(&mut self, command: &Command) -> bool {
        match command.program() {
            "find" => self.find(command),
            "xargs" | "parallel" => self.xargs(command),
            "ssh" => self.ssh(command),
            "su" | "runuser" => self.su(command),
            "watch" => self.watch(command),
            "docker" | "podman" | "docker-compose" | "kubectl" => return self.try_container(command),
            "source" | "." => return self.try_source(command),
            "git" => return self.try_git_submodule(command),
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "mksh" => return self.try_shell(command),
            _ => return self.try_prefix(command),
        }
        true
    }

    fn su(&mut self, command: &Command) {
        let options = command.options("cus", &["command"]);
        match options.values("c", "command").last() {
            Some(code) => self.run_in_new_shell(code, &[]),
            None => self.run_stdin_in_new_shell(command, &[]),
        }
    }

    fn watch(&mut self, command: &Command) {
        let options = Options::leading(command.args(), "n", &["interval"]);
        self.run_in_new_shell(&as_line(&options.operands), &[]);
    }

    /// `git submodule foreach CODE`.
    fn try_git_submodule(&mut self, command: &Command) -> bool {
        let Some(subcommand) = command.git_subcommand() else {
            return false;
        };
        if subcommand.program() != "submodule" {
            return false;
        }
        let after_foreach = words_after(subcommand.args(), &["foreach"]).unwrap_or_default();
        let options = Options::leading(after_foreach, "", &[]);
        self.run_in_new_shell(&as_line(&options.operands), &[]);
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
    use crate::testing::check_command_lines as check;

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
