//! Compares and resolves paths that may hold globs and the shell library's marks.

use fast_glob::glob_match;
use wasmhook_sdk::{Result, files};
use wasmhook_shell::{ANY_DEPTH, MARKS};

/// No program can open a longer path.
const PATH_MAX: usize = 4096;

/// What happens to a symlink that is the last component of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinalSymlink {
    /// The file that it leads to is meant.
    Follow,
    /// The link itself is meant, as by `rm`.
    Keep,
}

/// Follows symlinks in as much of an absolute path as is known.
pub fn resolve(path: &str, final_symlink: FinalSymlink) -> Result<String> {
    let (known, rest) = path.split_at(resolvable_length(path, final_symlink));
    if !known.starts_with('/') || known.len() > PATH_MAX {
        return Ok(path.into());
    }
    match files::resolve(known) {
        Ok(real) if real == "/" && !rest.is_empty() => Ok(rest.into()),
        Ok(real) => Ok(real + rest),
        Err(error) if error.is_denied() => Err(error),
        // A loop of links leads nowhere.
        Err(_) => Ok(path.into()),
    }
}

/// The length of the leading components that hold no glob and no mark, without a last one that is to be kept.
fn resolvable_length(path: &str, final_symlink: FinalSymlink) -> usize {
    let before_component_at = |at: usize| path[..at].rfind('/').unwrap_or(0);
    match first_vague(path) {
        Some(vague) => before_component_at(vague),
        None if final_symlink == FinalSymlink::Keep => before_component_at(path.len()),
        None => path.len(),
    }
}

/// Whether a path holds a glob or a mark, and so does not name one known file.
pub fn is_vague(path: &str) -> bool {
    first_vague(path).is_some()
}

fn first_vague(path: &str) -> Option<usize> {
    // Bytes take much less fuel than characters, and no mark is ASCII.
    let suspect = path
        .bytes()
        .position(|byte| matches!(byte, b'*' | b'?' | b'[' | 0x80..))?;
    let offset = path[suspect..].find(|c| MARKS.contains(&c) || matches!(c, '*' | '?' | '['))?;
    Some(suspect + offset)
}

/// Whether a path is the folder or lies below it, by their text alone.
pub fn is_within(path: &str, folder: &str) -> bool {
    let mut folder = folder.as_bytes();
    while let [start @ .., b'/'] = folder {
        folder = start;
    }
    matches!(path.as_bytes().get(folder.len()), None | Some(b'/')) && path.as_bytes().starts_with(folder)
}

/// A path without the start that macOS lets one leave out: `/etc` for `/private/etc`, `/Users` for
/// `/System/Volumes/Data/Users`. The latter is no symlink, so [`resolve`] leaves it as it is.
pub fn short_form(path: &str) -> &str {
    // The first letter rules out most paths, for much less fuel.
    if !matches!(path.as_bytes(), [b'/', b'S' | b's' | b'P' | b'p', ..]) {
        return path;
    }
    let mut short = path;
    for start in ["/System/Volumes/Data", "/private"] {
        if let Some(rest) = below_in_any_case(short, start) {
            short = if rest.is_empty() { "/" } else { rest };
        }
    }
    short
}

/// What follows the folder, if the path lies within it whatever their case. It is empty or starts with a slash.
///
/// macOS ignores case. This is for what protects: an exemption must not grow by it.
pub fn below_in_any_case<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(folder.len())?;
    let ends_name = matches!(rest.as_bytes(), [] | [b'/', ..]);
    (ends_name && start.eq_ignore_ascii_case(folder)).then_some(rest)
}

/// Whether a path, as the shell or `find` would expand it, could be `target` or a folder above it.
///
/// A plain name may differ in case. A glob may not, since the shell heeds case even where the disk does not.
pub fn could_cover(path: &str, target: &str) -> bool {
    let mut names = components(target);
    let mut is_from_find = false;
    for pattern in components(path) {
        if pattern.starts_with(ANY_DEPTH) {
            is_from_find = true;
            continue;
        }
        let Some(name) = names.next() else {
            return false;
        };
        if name.eq_ignore_ascii_case(pattern) {
            continue;
        }
        // The shell's globs leave dot files out, and find's do not.
        let is_hidden = name.starts_with('.') && !pattern.starts_with('.') && !is_from_find;
        if is_hidden || !glob_match(pattern, name) {
            return false;
        }
    }
    true
}

fn components(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|component| !component.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `**` stands for [`ANY_DEPTH`].
    #[track_caller]
    fn check(relation: fn(&str, &str) -> bool, cases: &[(&str, &str, bool)]) {
        for &(left, right, expected) in cases {
            let marked = left.replace("**", &ANY_DEPTH.to_string());
            assert_eq!(relation(&marked, right), expected, "{left} and {right}");
        }
    }

    #[test]
    fn within_goes_by_whole_components() {
        check(
            is_within,
            &[
                ("/a", "/a", true),
                ("/a/b", "/a/", true),
                ("/a", "/", true),
                ("/ab", "/a", false),
                ("/a", "/a/b", false),
            ],
        );
    }

    #[test]
    fn a_glob_covers_what_it_could_expand_to() {
        check(
            could_cover,
            &[
                ("/", "/a/b", true),
                ("/a/b", "/a/b", true),
                ("/*", "/a/b", true),
                ("/a/b?", "/a/bc", true),
                ("/A/b", "/a/B", true),
                ("/a/B*", "/a/b", false),
                ("/a/c*", "/a/b", false),
                ("/a/b/c", "/a/b", false),
                ("/a/*", "/a/.git", false),
                ("/a/.*", "/a/.git", true),
                ("/a/**/*", "/a/.git", true),
                ("/a/**/*.o", "/a/.git", false),
            ],
        );
    }

    #[test]
    fn only_the_known_start_is_resolved() {
        for (path, final_symlink, expected) in [
            ("/a/b", FinalSymlink::Follow, "/a/b"),
            ("/a/b", FinalSymlink::Keep, "/a"),
            ("/a/b*/c", FinalSymlink::Follow, "/a"),
            ("/*", FinalSymlink::Keep, ""),
        ] {
            assert_eq!(&path[..resolvable_length(path, final_symlink)], expected, "{path}");
        }
    }

    #[test]
    fn the_long_forms_of_macos_are_shortened() {
        for (path, expected) in [
            ("/private/etc/hosts", "/etc/hosts"),
            ("/System/Volumes/Data/Users/ana", "/Users/ana"),
            ("/system/volumes/data/Private/var", "/var"),
            ("/System/Volumes/Data", "/"),
            ("/privateer/etc", "/privateer/etc"),
            ("/shop/private/etc", "/shop/private/etc"),
        ] {
            assert_eq!(short_form(path), expected, "{path}");
        }
    }
}
