//! A mistake in a file that a person wrote.

use std::fmt;
use std::path::{Path, PathBuf};

/// Something that a person must mend in a file.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Mistake {
    pub file: PathBuf,
    pub line: Option<usize>,
    pub problem: String,
}

impl Mistake {
    pub fn in_file(file: &Path, problem: impl fmt::Display) -> Self {
        Self {
            file: file.into(),
            line: None,
            problem: problem.to_string(),
        }
    }

    pub fn at_line(file: &Path, line: usize, problem: impl fmt::Display) -> Self {
        Self {
            line: Some(line),
            ..Self::in_file(file, problem)
        }
    }

    pub fn unreadable(file: &Path, error: &std::io::Error) -> Self {
        Self::in_file(file, format!("cannot be read: {error}"))
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.problem)
    }
}
