//! One simple command of a line, as policies see it.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use crate::path::absolute;
use crate::variables::Variables;
use crate::{Options, Word};

/// One program that the line would start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Command {
    /// The program as written, then its arguments. Empty for a redirection that stands alone.
    pub words: Vec<Word>,
    /// Its own redirections to and from files.
    pub redirects: Vec<Redirect>,
    /// Its working directory, if that is known.
    pub cwd: Option<String>,
    /// What a pipe, a here-document or a here-string feeds it.
    pub stdin: Option<Word>,
    /// Which machine's files its paths name.
    pub place: Place,
    /// Where what it prints goes.
    pub output: Output,
    /// The part of [`Script::commands`](crate::Script::commands) that `&&` requires to have succeeded before it.
    pub succeeded: Range<usize>,
    /// It is a function's call of itself.
    pub is_recursion: bool,
    pub(crate) variables: Variables,
    pub(crate) fallback_cwds: Vec<Option<String>>,
    pub(crate) typed: Rc<str>,
    /// Only if the program is written otherwise.
    pub(crate) usual_name: Option<String>,
}

/// A file that the shell opens for a command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Redirect {
    /// The file.
    pub target: Word,
    /// It is written, and not only read.
    pub writes: bool,
    /// It is opened with `>`, which empties it first.
    pub truncates: bool,
}

/// What a command's standard output is connected to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// The line's own output.
    #[default]
    Shown,
    /// The next command of a pipeline.
    Pipe,
    /// A word, through `$(…)` or `<(…)`.
    Substitution,
    /// A file, or `/dev/null`.
    File,
}

/// Where a command runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// On this machine.
    #[default]
    Here,
    /// On another, through `ssh`.
    Remote,
    /// In a container, through `docker` or `kubectl`.
    Container,
}

impl Command {
    /// The program's name without its folder, and without `.exe`.
    ///
    /// With [`Context::uses_usual_names`](crate::Context::uses_usual_names), it is the usual name, in lower case.
    pub fn program(&self) -> &str {
        match &self.usual_name {
            Some(name) => name,
            None => self.written_program(),
        }
    }

    /// The same, but always spelt as the line has it.
    pub fn written_program(&self) -> &str {
        let path = self.words.first().map_or("", Word::text);
        // Every rule asks for it, and bytes take much less fuel than characters.
        let name = &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..];
        match name.as_bytes() {
            [.., b'.', b'e', b'x', b'e'] => &name[..name.len() - ".exe".len()],
            _ => name,
        }
    }

    /// The command as the line has it, before any expansion. For one that `find` or `sudo` runs, that is theirs.
    pub fn typed(&self) -> &str {
        &self.typed
    }

    /// The same command in each folder where it would run if a `cd` before it failed, as in `cd build; make`.
    pub fn fallbacks(&self) -> impl Iterator<Item = Self> {
        self.fallback_cwds.iter().map(|cwd| Self {
            cwd: cwd.clone(),
            fallback_cwds: Vec::new(),
            ..self.clone()
        })
    }

    /// Another program in its place, with the same folder, streams and variables.
    pub fn with_words(&self, words: Vec<Word>) -> Self {
        let is_same_program = words.first() == self.words.first();
        Self {
            words,
            usual_name: self.usual_name.clone().filter(|_| is_same_program),
            ..self.clone()
        }
    }

    /// The words after the program.
    pub fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// Its arguments as GNU programs read them. See [`Options::anywhere`].
    pub fn options(&self, short_with_value: &str, long_with_value: &[&str]) -> Options<'_> {
        Options::anywhere(self.args(), short_with_value, long_with_value)
    }

    /// A path as this command would find it: absolute, or starting with [`UNKNOWN`](crate::UNKNOWN).
    pub fn path(&self, path: &str) -> String {
        absolute(self.cwd.as_deref(), path)
    }
}

/// The program's name and its arguments, with single spaces. An argument that holds white space is quoted.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Word::new(self.written_program()))?;
        for word in self.args() {
            if !word.text().contains(char::is_whitespace) {
                write!(f, " {word}")?;
            } else if word.text().contains('\'') {
                write!(f, " \"{word}\"")?;
            } else {
                write!(f, " '{word}'")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Output;
    use crate::testing::{commands, last_command};

    #[track_caller]
    fn check(line: &str, expected: &str) {
        assert_eq!(last_command(line).to_string(), expected, "{line}");
    }

    #[test]
    fn a_command_is_shown_in_a_normal_form() {
        check("/bin/ls   -l  \"a\"", "ls -l a");
        check(r#"show "a b" "it's so""#, r#"show 'a b' "it's so""#);
        check("show $OUT/a", "show …/a");
        check("git.exe status", "git status");
    }

    #[test]
    fn a_command_keeps_what_was_typed() {
        for (line, expected) in [
            ("a;  X=1 rm -rf \"$(b)\"/*  2>/dev/null", "X=1 rm -rf \"$(b)\"/*"),
            ("sudo find . -name '*.o' -delete", "sudo find . -name '*.o' -delete"),
            ("sh -c 'a; b $X'", "b $X"),
            ("a >> ~/b", "a >> ~/b"),
            ("> b", "> b"),
        ] {
            assert_eq!(last_command(line).typed(), expected, "{line}");
        }
    }

    #[test]
    fn a_command_knows_where_its_output_goes() {
        for (line, expected) in [
            ("a 2> b", Output::Shown),
            ("b | a", Output::Shown),
            ("b=$(a >&2)", Output::Shown),
            ("sudo a | b", Output::Pipe),
            ("b $(c | a)", Output::Substitution),
            ("{ a; } &> /dev/null", Output::File),
        ] {
            let command = commands(line).into_iter().find(|command| command.program() == "a");
            assert_eq!(command.unwrap().output, expected, "{line}");
        }
    }
}
