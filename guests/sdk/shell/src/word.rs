//! An argument after expansion, with marks in the place of what cannot be known.

use std::fmt;
use std::ops::Range;

/// In a word's text, stands for what cannot be known before the line runs. It may be anything, or empty.
pub const UNKNOWN: char = '\u{f8f0}';
/// Stands for the unknown name of some file, as `mktemp` or a filtered `find` gives. It is never empty or `..`.
pub const SOME_NAME: char = '\u{f8f1}';
/// As a part of a path, stands for any number of folders that `find` has walked down.
pub const ANY_DEPTH: char = '\u{f8f2}';
/// The three marks above.
pub const MARKS: [char; 3] = [UNKNOWN, SOME_NAME, ANY_DEPTH];

/// An argument, or a stream's text, after expansion and without its quotes. Globs stay as written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub(crate) text: String,
    pub(crate) sources: Range<usize>,
}

impl Word {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            sources: 0..0,
        }
    }

    pub(crate) fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    /// Other text that comes from the same commands.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            sources: self.sources.clone(),
        }
    }

    /// Widens the range of source commands to take in `more`.
    pub(crate) fn add_sources(&mut self, more: &Range<usize>) {
        if self.sources.is_empty() {
            self.sources = more.clone();
        } else if !more.is_empty() {
            self.sources = self.sources.start.min(more.start)..self.sources.end.max(more.end);
        }
    }

    pub(crate) fn join(words: &[Self], separator: &str) -> Self {
        let texts: Vec<&str> = words.iter().map(Self::text).collect();
        let mut joined = Self::new(texts.join(separator));
        for word in words {
            joined.add_sources(&word.sources);
        }
        joined
    }

    /// Each line as a word.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Self> {
        self.text.lines().map(|line| self.with_text(line))
    }

    /// The text, with [`UNKNOWN`], [`SOME_NAME`] and [`ANY_DEPTH`] where it is not known.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        if self.text.contains(MARKS) {
            None
        } else {
            Some(&self.text)
        }
    }

    /// The part of [`Script::commands`](crate::Script::commands) whose output went into it.
    pub fn sources(&self) -> Range<usize> {
        self.sources.clone()
    }
}

/// Shows what is not known as `…`.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text.replace(MARKS, "…"))
    }
}

/// Copies borrowed words, such as the operands of [`Options`](crate::Options).
pub(crate) fn owned(words: &[&Word]) -> Vec<Word> {
    words.iter().map(|&word| word.clone()).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::commands;

    /// Compares the programs whose output went into the last command's first argument, or else into its input.
    #[track_caller]
    fn check(line: &str, expected: &[&str]) {
        let commands = commands(line);
        let last = commands.last().unwrap();
        let word = last.args().first().or(last.stdin.as_ref()).unwrap();
        let sources: Vec<&str> = commands[word.sources()]
            .iter()
            .map(|command| command.program())
            .collect();
        assert_eq!(sources, expected, "{line}");
    }

    #[test]
    fn a_word_knows_the_commands_that_made_it() {
        check("a; show text", &[]);
        check("a; show $(b)", &["b"]);
        check("show $(a)/$(b)", &["a", "b"]);
        check("x=$(a); b; show $x", &["a"]);
        check("show <(a)", &["a"]);
        check("a; b | c | show", &["b", "c"]);
    }
}
