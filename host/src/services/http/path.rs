//! A request's path, which must mean the same to the grant as to any server or proxy behind the endpoint.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

const MAX_LENGTH: usize = 8192;
const ANY_DEPTH: &str = "**";

/// In a grant. `*` stays within one segment, and a final `**` stands for one or more.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PathPattern {
    pub as_written: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadPath {
    #[error("a path starts below the endpoint's URL, with no `/` at its start and no empty segment")]
    EmptySegment,
    #[error("a path may not hold `.`, `..`, a backslash or an encoded slash")]
    Leaves,
    #[error("a path is at most {MAX_LENGTH} characters of ASCII, with spaces and `#` percent-encoded")]
    NotEncoded,
    #[error("a granted path has no query, and `**` only as its last segment")]
    Pattern,
}

impl TryFrom<String> for PathPattern {
    type Error = BadPath;

    fn try_from(as_written: String) -> Result<Self, BadPath> {
        check(&as_written)?;
        let before_last = as_written.strip_suffix(ANY_DEPTH).unwrap_or(&as_written);
        let is_own_segment = before_last == as_written || before_last.is_empty() || before_last.ends_with('/');
        if as_written.contains('?') || before_last.contains(ANY_DEPTH) || !is_own_segment {
            return Err(BadPath::Pattern);
        }
        Ok(Self { as_written })
    }
}

impl From<PathPattern> for String {
    fn from(pattern: PathPattern) -> Self {
        pattern.as_written
    }
}

impl PathPattern {
    /// Whether it matches every path that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let goes_deep = |pattern: &Self| pattern.as_written.ends_with(ANY_DEPTH);
        self.matches(&other.as_written) && (goes_deep(self) || !goes_deep(other))
    }

    /// The query is left aside.
    pub fn matches(&self, path: &str) -> bool {
        let mut segments = split_query(path).0.split('/');
        for wanted in self.as_written.split('/') {
            let Some(segment) = segments.next() else {
                return false;
            };
            // `issues/` is the list of all issues, and not one of them.
            if segment.is_empty() != wanted.is_empty() || !WildMatch::new(wanted).matches(segment) {
                return false;
            }
            if wanted == ANY_DEPTH {
                return true;
            }
        }
        segments.next().is_none()
    }
}

pub fn split_query(path: &str) -> (&str, Option<&str>) {
    match path.split_once('?') {
        Some((path, query)) => (path, Some(query)),
        None => (path, None),
    }
}

pub fn check(path_and_query: &str) -> Result<(), BadPath> {
    let is_encoded = path_and_query
        .bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'#');
    if !is_encoded || path_and_query.len() > MAX_LENGTH {
        return Err(BadPath::NotEncoded);
    }
    let (path, _query) = split_query(path_and_query);
    if path.starts_with('/') || path.contains("//") {
        return Err(BadPath::EmptySegment);
    }
    if path.split('/').any(could_leave) {
        return Err(BadPath::Leaves);
    }
    Ok(())
}

/// However often it is decoded. Some servers also drop what follows a `;`.
fn could_leave(segment: &str) -> bool {
    let mut segment = segment.to_owned();
    loop {
        let name = segment.split(';').next().unwrap_or_default();
        if matches!(name, "." | "..") || segment.contains(['/', '\\', '\0']) {
            return true;
        }
        let decoded = percent_decode_str(&segment).decode_utf8_lossy().into_owned();
        if decoded == segment {
            return false;
        }
        segment = decoded;
    }
}

#[cfg(test)]
mod tests {
    use super::BadPath::*;
    use super::*;

    #[test]
    fn a_path_stays_below_its_endpoint() {
        for (path, expected) in [
            ("", Ok(())),
            ("issues/A-1/", Ok(())),
            ("issues/a..b%20c?next=../%2F", Ok(())),
            ("/admin", Err(EmptySegment)),
            ("https://other.example/", Err(EmptySegment)),
            ("issues/..", Err(Leaves)),
            ("issues/%2e%2E/admin", Err(Leaves)),
            ("issues/..;x/admin", Err(Leaves)),
            ("issues/a%2Fb", Err(Leaves)),
            ("issues/a%252fb", Err(Leaves)),
            (r"issues/a\b", Err(Leaves)),
            ("issues/.\t./admin", Err(NotEncoded)),
            ("issues/1#x", Err(NotEncoded)),
        ] {
            assert_eq!(check(path), expected, "{path}");
        }
    }

    #[test]
    fn patterns() {
        for (pattern, path, expected) in [
            ("issues/*", "issues/7?fields=state", true),
            ("issues/*", "issues/7/comments", false),
            ("issues/*", "issues/", false),
            ("issues/*", "issues", false),
            ("issues/A-*", "issues/B-1", false),
            ("issues/**", "issues/7/comments", true),
            ("issues/**", "issues/", false),
            ("", "", true),
            ("", "a", false),
        ] {
            let parsed = PathPattern::try_from(pattern.to_owned()).unwrap();
            assert_eq!(parsed.matches(path), expected, "{pattern} and {path}");
        }
        for pattern in ["a?b=*", "**/a", "a**"] {
            assert_eq!(PathPattern::try_from(pattern.to_owned()), Err(Pattern), "{pattern}");
        }
    }
}
