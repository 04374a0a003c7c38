//! Makes paths absolute from their text alone, with no look at the disk.

use crate::UNKNOWN;

/// An absolute path with `.` and `..` folded. It starts with [`UNKNOWN`] if its start is not known.
pub fn absolute(cwd: Option<&str>, path: &str) -> String {
    if path.starts_with(['/', UNKNOWN]) {
        return fold_dots(path);
    }
    match cwd {
        Some(cwd) => fold_dots(&format!("{cwd}/{path}")),
        None => fold_dots(&format!("{UNKNOWN}/{path}")),
    }
}

/// The first component is the root, or an unknown start, and `..` never removes it.
fn fold_dots(path: &str) -> String {
    let mut components = Vec::new();
    for (index, component) in path.split('/').enumerate() {
        match component {
            "" | "." if index > 0 => {}
            ".." => {
                if components.len() > 1 {
                    components.pop();
                }
            }
            name => components.push(name),
        }
    }
    if components == [""] {
        "/".into()
    } else {
        components.join("/")
    }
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
