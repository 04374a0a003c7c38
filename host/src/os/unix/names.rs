//! File names, which are bytes and need not be UTF-8.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Loses nothing: a byte that is not UTF-8 becomes a NUL, which no path holds, and two hexadecimal digits.
pub fn to_text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            text += &format!("\0{byte:02x}");
        }
    }
    text
}

pub fn from_text(text: &str) -> PathBuf {
    let mut pieces = text.split('\0');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).unwrap_or(("", piece));
        // A stray NUL stays, and then names no file.
        bytes.push(
            u8::from_str_radix(digits, 16)
                .ok()
                .filter(|byte| !byte.is_ascii())
                .unwrap_or(0),
        );
        bytes.extend(rest.as_bytes());
    }
    from_bytes(&bytes)
}

/// macOS opens `SRC` for `src`, but git and our own comparisons do not. `real` holds no links.
pub fn as_on_disk(real: PathBuf) -> PathBuf {
    if cfg!(target_os = "macos") {
        with_case_of_disk(&real)
    } else {
        real
    }
}

/// Only the case is taken over. The disk may store an accent in another form than git reports it in.
fn with_case_of_disk(path: &Path) -> PathBuf {
    let existing = path.ancestors().find_map(|part| part.canonicalize().ok());
    let mut names_on_disk = existing.iter().flatten();
    let lower_case = |name: &OsStr| name.to_str().map(str::to_lowercase);
    let mut respelt = PathBuf::new();
    for name in path {
        match names_on_disk.next() {
            Some(stored) if name.to_str().is_some() && lower_case(stored) == lower_case(name) => respelt.push(stored),
            _ => respelt.push(name),
        }
    }
    respelt
}

/// For `#[serde(with)]`.
pub mod as_text {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&super::to_text(path))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(super::from_text(&String::deserialize(deserializer)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_takes_its_case_from_the_disk_as_far_as_it_exists() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("Äpfel")).unwrap();
        // Links imitate a disk that ignores case. One that really does has the first name already.
        for name in ["äPFEL", "other"] {
            std::os::unix::fs::symlink("Äpfel", root.join(name)).ok();
        }
        assert_eq!(
            with_case_of_disk(&root.join("äPFEL/New.txt")),
            root.join("Äpfel/New.txt")
        );
        assert_eq!(with_case_of_disk(&root.join("other/a")), root.join("other/a"));
    }

    #[test]
    fn any_name_comes_back_from_its_text() {
        for (bytes, text) in [(&b"a/\xc3\xa9\n"[..], "a/\u{e9}\n"), (b"\xff\xe9a0", "\0ff\0e9a0")] {
            assert_eq!(to_text(&from_bytes(bytes)), text);
            assert_eq!(from_text(text), from_bytes(bytes));
        }
    }
}
