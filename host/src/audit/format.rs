//! Tells a stored line that this version can read from one that it cannot.

use serde::Deserialize;

/// The `v` of records, recordings and blocked calls.
pub(super) const VERSION: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unreadable {
    /// Cut short, as by a full disk, or otherwise damaged.
    Torn,
    /// A later version wrote it, and its fields may mean something else.
    LaterFormat,
}

/// How many lines a reader has passed over.
#[derive(Clone, Copy, Default)]
pub struct UnreadLines {
    pub torn: u64,
    pub later_format: u64,
}

impl UnreadLines {
    pub fn count(&mut self, cause: Unreadable) {
        match cause {
            Unreadable::Torn => self.torn += 1,
            Unreadable::LaterFormat => self.later_format += 1,
        }
    }

    pub fn add(&mut self, more: Self) {
        self.torn += more.torn;
        self.later_format += more.later_format;
    }

    pub fn total(self) -> u64 {
        self.torn + self.later_format
    }
}

/// What a stored line is read into.
pub trait Versioned {
    /// The line's `v`.
    fn version(&self) -> u64;
}

pub fn parse_line<'a, T: Deserialize<'a> + Versioned>(line: &'a [u8]) -> Result<T, Unreadable> {
    #[derive(Deserialize)]
    struct AnyFormat {
        v: u64,
    }

    if let Ok(parsed) = serde_json::from_slice::<T>(line)
        && parsed.version() <= VERSION
    {
        return Ok(parsed);
    }
    match serde_json::from_slice(line) {
        Ok(AnyFormat { v }) if v > VERSION => Err(Unreadable::LaterFormat),
        _ => Err(Unreadable::Torn),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::Entry;

    #[test]
    fn a_later_format_is_known_whatever_its_fields() {
        for (line, expected) in [
            (r#"{"v":1,"time":"t","call":"c","kind":"new","more":1}"#, None),
            (
                r#"{"v":2,"time":"t","call":"c","kind":"call"}"#,
                Some(Unreadable::LaterFormat),
            ),
            (r#"{"call":7,"v":300}"#, Some(Unreadable::LaterFormat)),
            (r#"{"call":7,"v":1}"#, Some(Unreadable::Torn)),
            (r#"{"v":2,"time"#, Some(Unreadable::Torn)),
        ] {
            assert_eq!(parse_line::<Entry<'_>>(line.as_bytes()).err(), expected, "{line}");
        }
    }
}
