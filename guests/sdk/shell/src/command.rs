use std::fmt;

use crate::word::absolute;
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
        self.words
            .first()
            .and_then(|word| word.text().rsplit('/').next())
            .unwrap_or_default()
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

    /// For `git`: the subcommand and what follows it, in the folder that `-C` and `--work-tree` lead to.
    pub fn git_subcommand(&self) -> Option<Self> {
        if self.program() != "git" {
            return None;
        }
        let options = Options::leading(self.args(), "Cc", &["git-dir", "work-tree", "namespace", "config-env"]);
        let folders = options.values("C", "work-tree");
        let cwd = folders.fold(self.cwd.clone(), |cwd, folder| {
            known_folder(absolute(cwd.as_deref(), folder.text()))
        });
        Some(Self {
            words: options.operands.into_iter().cloned().collect(),
            cwd,
            ..self.clone()
        })
    }
}

pub(crate) fn known_folder(path: String) -> Option<String> {
    Some(path).filter(|path| !path.starts_with(crate::UNKNOWN))
}

/// The program's name and its arguments, with single spaces. An argument that holds white space is quoted.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Word::new(self.program()))?;
        self.args().iter().try_for_each(|word| match word.text() {
            text if !text.contains(char::is_whitespace) => write!(f, " {word}"),
            text if !text.contains('\'') => write!(f, " '{word}'"),
            _ => write!(f, " \"{word}\""),
        })
    }
}
