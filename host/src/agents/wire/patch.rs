//! The `*** Begin Patch` format that several agents edit files with.

use crate::model::{Access, FileAccess};

pub const BEGINNING: &str = "*** Begin Patch";

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadPatch {
    #[error("the patch has no `*** Begin Patch` line")]
    NoBeginning,
    #[error("the patch has no `*** End Patch` line")]
    NoEnd,
    #[error("line {0} of the patch cannot be read")]
    Line(usize),
}

enum Line<'a> {
    Add(&'a str),
    Update(&'a str),
    Delete(&'a str),
    /// The file named just before gets this path.
    MoveTo(&'a str),
    End,
    /// It says nothing about any file.
    Filler,
    Other,
}

impl<'a> Line<'a> {
    /// A header may be indented, except in an update: there a leading space marks a line of the file's own text.
    fn read(line: &'a str, is_in_update: bool) -> Self {
        let is_context = is_in_update && line.starts_with(' ');
        let line = line.trim();
        let Some(header) = line.strip_prefix("*** ") else {
            return if line.is_empty() { Self::Filler } else { Self::Other };
        };
        match header.split_once(": ") {
            _ if header == "End Patch" => Self::End,
            _ if is_context => Self::Other,
            Some(("Add File", path)) => Self::Add(path.trim()),
            Some(("Update File", path)) => Self::Update(path.trim()),
            Some(("Delete File", path)) => Self::Delete(path.trim()),
            Some(("Move to", path)) => Self::MoveTo(path.trim()),
            _ if header == "End of File" || header.starts_with("Environment ID:") => Self::Filler,
            _ => Self::Other,
        }
    }
}

/// The files that a patch touches, with their paths as written.
pub fn read(patch: &str) -> Result<Vec<FileAccess>, BadPatch> {
    let mut lines = patch.lines().zip(1..);
    if !lines.any(|(line, _)| line.trim() == BEGINNING) {
        return Err(BadPatch::NoBeginning);
    }
    let mut files = Vec::new();
    let mut ended = false;
    let mut is_in_update = false;
    for (line, number) in lines {
        match Line::read(line, is_in_update) {
            Line::Add(path) => {
                is_in_update = false;
                files.push(written(path));
            }
            Line::Update(path) => {
                is_in_update = true;
                files.push(written(path));
            }
            Line::Delete(path) => {
                is_in_update = false;
                files.push(deleted(path));
            }
            Line::MoveTo(path) if let Some(source) = files.last_mut() => {
                *source = deleted(&source.path);
                files.push(written(path));
            }
            Line::End => ended = true,
            Line::Filler => {}
            Line::MoveTo(_) | Line::Other => {
                let belongs_to_a_file = add_hunk_line(files.last_mut(), line);
                if !belongs_to_a_file && !ended {
                    return Err(BadPatch::Line(number));
                }
            }
        }
    }
    if ended { Ok(files) } else { Err(BadPatch::NoEnd) }
}

/// Keeps an added line's text, and says whether the line can be part of a change to `file`.
fn add_hunk_line(file: Option<&mut FileAccess>, line: &str) -> bool {
    let Some(FileAccess {
        new_text: Some(text), ..
    }) = file
    else {
        return false;
    };
    if let Some(added) = line.strip_prefix('+') {
        *text += added;
        *text += "\n";
    }
    line.starts_with(['+', '-', ' ', '@', '\\'])
}

fn written(path: &str) -> FileAccess {
    FileAccess {
        path: path.into(),
        access: Access::Write,
        new_text: Some(String::new()),
    }
}

fn deleted(path: &str) -> FileAccess {
    FileAccess {
        path: path.into(),
        access: Access::Delete,
        new_text: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_text(path: &str, text: &str) -> FileAccess {
        FileAccess {
            new_text: Some(text.into()),
            ..written(path)
        }
    }

    #[test]
    fn a_patch_names_its_files() {
        for (body, expected) in [
            ("*** Add File: a\n+one\n+two", Ok(vec![with_text("a", "one\ntwo\n")])),
            (
                "*** Update File: a\n@@\n old\n-gone\n+new\n*** End of File",
                Ok(vec![with_text("a", "new\n")]),
            ),
            (
                "*** Update File: a\n*** Move to: b\n+x",
                Ok(vec![deleted("a"), with_text("b", "x\n")]),
            ),
            (
                "*** Add File: a\r\n\r\n  *** Delete File: b \r",
                Ok(vec![written("a"), deleted("b")]),
            ),
            ("*** End Patch\nEOF\n*** Delete File: late", Ok(vec![deleted("late")])),
            ("*** Environment ID: local\n*** Delete File: a", Ok(vec![deleted("a")])),
            (" *** Environment ID:local\n*** Delete File: a", Ok(vec![deleted("a")])),
            (
                "*** Update File: a\n *** Move to: b\n *** Delete File: c\n *** Add File: d\n+x",
                Ok(vec![with_text("a", "x\n")]),
            ),
            ("*** Move to: b", Err(BadPatch::Line(2))),
            ("*** Delete File: a\n+x", Err(BadPatch::Line(3))),
            ("*** Add File: a\nno sign", Err(BadPatch::Line(3))),
        ] {
            assert_eq!(
                read(&format!("*** Begin Patch\n{body}\n*** End Patch")),
                expected,
                "{body}"
            );
        }
    }

    #[test]
    fn both_ends_are_needed() {
        assert_eq!(read("*** Add File: a\n*** End Patch"), Err(BadPatch::NoBeginning));
        assert_eq!(read("*** Begin Patch\n*** Add File: a"), Err(BadPatch::NoEnd));
    }
}
