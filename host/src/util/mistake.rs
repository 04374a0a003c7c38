//! A mistake in a file that a person wrote.

use std::fmt;
use std::path::{Path, PathBuf};

use super::text::nearest;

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

/// Puts the nearest name in the place of the list in serde's "unknown field `a`, expected one of `b`, `c`".
///
/// serde gives the names only as text. Any other message, and one with no near name, stays as it is.
pub fn with_nearest_name(message: &str) -> String {
    let suggestion = || {
        let (complaint, expected) = message.split_once("`, expected ")?;
        let (kind, written) = complaint.rsplit_once('`')?;
        if !kind.ends_with("unknown field ") && !kind.ends_with("unknown variant ") {
            return None;
        }
        let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
        Some(format!("{complaint}`; did you mean `{}`?", nearest(written, &known)?))
    };
    suggestion().unwrap_or_else(|| message.into())
}

#[cfg(test)]
mod tests {
    use super::with_nearest_name;

    #[test]
    fn a_near_name_replaces_the_list() {
        for (message, expected) in [
            (
                "rule `a`: unknown field `denny`, expected one of `ask`, `deny`, `tool`",
                "rule `a`: unknown field `denny`; did you mean `deny`?",
            ),
            (
                "unknown variant `Block`, expected `continue` or `block`",
                "unknown variant `Block`; did you mean `block`?",
            ),
        ] {
            assert_eq!(with_nearest_name(message), expected);
        }
        for message in [
            "unknown field `colour`, expected `ask` or `deny`",
            "invalid type: integer `5`, expected `6`",
        ] {
            assert_eq!(with_nearest_name(message), message);
        }
    }
}
