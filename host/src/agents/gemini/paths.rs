//! The liberties that Gemini takes with a path, after its hooks have seen the path as the model wrote it.

use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::agents::Event;
use crate::util::json::Object;

/// Gemini drops NULs and decodes `%XX`. It also drops a leading `@`, unless a file has that name.
pub fn other_readings(path: &str) -> Vec<String> {
    let cleaned = path.replace('\0', "");
    let without_at = cleaned
        .strip_prefix('@')
        .map(|rest| rest.trim_start_matches(['/', '\\']));
    let mut readings = Vec::new();
    for reading in [Some(cleaned.as_str()), without_at].into_iter().flatten() {
        // One stray `%` makes Gemini leave all of them alone, so both forms count.
        let decoded = percent_decode_str(reading).decode_utf8_lossy();
        readings.extend([reading.to_owned(), decoded.into_owned()]);
    }
    readings.dedup();
    readings.retain(|reading| reading != path && !reading.is_empty());
    readings
}

/// If `replace` finds no file at a relative path, it edits one with such a name in any folder of the workspace.
pub fn find_fault(event: &Event) -> Option<String> {
    if !event.moment().precedes_tool() || event.tool.as_ref()?.native != "replace" {
        return None;
    }
    let input = Object::of(event.input.as_deref()?);
    let path = input.text("file_path")?;
    let creates_the_file = input.text("old_string").is_none();
    if creates_the_file || Path::new(&path).is_absolute() || !Path::new(event.cwd.as_ref()?).is_dir() {
        return None;
    }
    let is_there = event.files.iter().any(|file| Path::new(&file.path).exists());
    (!is_there).then(|| {
        format!("there is no file {path:?}, and Gemini would edit one of that name elsewhere; give its whole path")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_stand_for_others() {
        for (path, expected) in [
            ("src/a.ts", &[][..]),
            ("100%.txt", &[]),
            ("@", &[]),
            ("@src/a.ts", &["src/a.ts"]),
            ("@/src/a.ts", &["src/a.ts"]),
            ("a%20b", &["a b"]),
            ("a\0b", &["ab"]),
            ("@a%20b", &["@a b", "a%20b", "a b"]),
        ] {
            assert_eq!(other_readings(path), expected, "{path}");
        }
    }
}
