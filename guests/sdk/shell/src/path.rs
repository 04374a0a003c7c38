//! Makes paths absolute from their text alone, with no look at the disk.

use crate::UNKNOWN;

/// An absolute path with `.` and `..` folded. It starts with [`UNKNOWN`] if its start is not known.
///
/// `cwd` is folded already.
pub fn absolute(cwd: Option<&str>, path: &str) -> String {
    if path.starts_with(['/', UNKNOWN]) {
        return fold_dots(path);
    }
    match cwd {
        Some(cwd) => join(cwd.trim_end_matches('/'), path),
        None => join(&UNKNOWN.to_string(), path),
    }
}

/// The first component is the root, or an unknown start.
pub fn fold_dots(path: &str) -> String {
    let (start, rest) = path.split_once('/').unwrap_or((path, ""));
    join(start, rest)
}

/// `folder` is empty for the root. `..` never removes its first component.
fn join(folder: &str, relative: &str) -> String {
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path += folder;
    if is_plain(relative) {
        path.push('/');
        return path + relative;
    }
    for component in relative.split('/') {
        match component {
            "" | "." => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(path.len())),
            name => {
                path.push('/');
                path += name;
            }
        }
    }
    if path.is_empty() { "/".into() } else { path }
}

/// Whether no name in it is empty or starts with a dot. Most paths are so, and then take much less fuel.
fn is_plain(relative: &str) -> bool {
    let mut previous = b'/';
    for byte in relative.bytes() {
        if previous == b'/' && matches!(byte, b'/' | b'.') {
            return false;
        }
        previous = byte;
    }
    previous != b'/'
}

/// A result of [`absolute`] as a working directory, which is `None` if its start is not known.
pub fn known_folder(path: String) -> Option<String> {
    if path.starts_with(UNKNOWN) { None } else { Some(path) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(cwd: Option<&str>, path: &str, expected: &str) {
        assert_eq!(absolute(cwd, path), expected, "{path}");
    }

    #[test]
    fn dots_and_slashes_are_folded() {
        check(Some("/shop"), "a/b", "/shop/a/b");
        check(Some("/shop"), "./a//b/", "/shop/a/b");
        check(Some("/shop"), "", "/shop");
        check(Some("/shop"), "a/../../b", "/b");
        check(Some("/shop"), "../../..", "/");
        check(Some("/shop"), "/a/./b", "/a/b");
        check(None, "/a", "/a");
    }

    #[test]
    fn an_unknown_start_stays() {
        check(None, "a", &format!("{UNKNOWN}/a"));
        check(Some("/shop"), &format!("{UNKNOWN}/a/../b"), &format!("{UNKNOWN}/b"));
        check(None, "..", &UNKNOWN.to_string());
    }
}
