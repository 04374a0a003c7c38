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

    pub(crate) fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            sources: self.sources.clone(),
        }
    }

    pub(crate) fn draw_on(&mut self, more: &Range<usize>) {
        if self.sources.is_empty() {
            self.sources = more.clone();
        } else if !more.is_empty() {
            self.sources = self.sources.start.min(more.start)..self.sources.end.max(more.end);
        }
    }

    pub(crate) fn join(words: &[Self], separator: &str) -> Self {
        let mut joined = Self::new(words.iter().map(Self::text).collect::<Vec<_>>().join(separator));
        words.iter().for_each(|word| joined.draw_on(&word.sources));
        joined
    }

    /// The text, with [`UNKNOWN`], [`SOME_NAME`] and [`ANY_DEPTH`] where it is not known.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        Some(self.text()).filter(|text| !text.contains(MARKS))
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

/// An absolute path with `.` and `..` folded. It starts with [`UNKNOWN`] if its start is not known.
pub(crate) fn absolute(cwd: Option<&str>, path: &str) -> String {
    let whole = match cwd {
        _ if path.starts_with(['/', UNKNOWN]) => path.into(),
        Some(cwd) => format!("{cwd}/{path}"),
        None => format!("{UNKNOWN}/{path}"),
    };
    let mut parts: Vec<&str> = Vec::new();
    for (index, part) in whole.split('/').enumerate() {
        match part {
            "" | "." if index > 0 => {}
            ".." => _ = parts.len().gt(&1).then(|| parts.pop()),
            part => parts.push(part),
        }
    }
    if parts == [""] { "/".into() } else { parts.join("/") }
}
