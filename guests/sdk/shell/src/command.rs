//! One simple command of a line, as policies see it.

use std::fmt;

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
    pub(crate) variables: Variables,
}

/// A file that the shell opens for a command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Redirect {
    /// The file.
    pub target: Word,
    /// It is written, and not only read.
    pub writes: bool,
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
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        let path = self.words.first().map_or("", Word::text);
        path.rsplit('/').next().unwrap_or_default()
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
        write!(f, "{}", Word::new(self.program()))?;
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
    use crate::testing::last_command;

    #[track_caller]
    fn check(line: &str, expected: &str) {
        assert_eq!(last_command(line).to_string(), expected, "{line}");
    }

    #[test]
    fn a_command_is_shown_in_a_normal_form() {
        check("/bin/ls   -l  \"a\"", "ls -l a");
        check(r#"show "a b" "it's so""#, r#"show 'a b' "it's so""#);
        check("show $OUT/a", "show …/a");
    }
}
