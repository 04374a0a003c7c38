//! The `*** Begin Patch` format that Codex and Copilot edit files with.

use crate::model::{Access, FileAccess};

#[derive(Debug, thiserror::Error)]
pub enum BadPatch {
    #[error("the patch has no `*** Begin Patch` line")]
    NoBeginning,
    #[error("the patch has no `*** End Patch` line")]
    NoEnd,
    #[error("line {0} of the patch cannot be read")]
    Line(usize),
}

pub fn read(patch: &str) -> Result<Vec<FileAccess>, BadPatch> {
    let mut lines = patch
        .lines()
        .zip(1..)
        .skip_while(|(line, _)| line.trim() != "*** Begin Patch");
    lines.next().ok_or(BadPatch::NoBeginning)?;
    let mut files: Vec<FileAccess> = Vec::new();
    let mut ended = false;
    for (line, number) in lines {
        // Codex takes an indented header for a header in some places, so here it counts in all of them.
        let marker = line.trim().strip_prefix("*** ");
        let written = |path: &str| FileAccess {
            path: path.trim().into(),
            access: Access::Write,
            new_text: Some(String::new()),
        };
        match (marker.and_then(|marker| marker.split_once(": ")), files.last_mut()) {
            (Some(("Add File" | "Update File", path)), _) => files.push(written(path)),
            (Some(("Delete File", path)), _) => files.push(FileAccess {
                access: Access::Delete,
                new_text: None,
                ..written(path)
            }),
            (Some(("Move to", path)), Some(source)) => {
                (source.access, source.new_text) = (Access::Delete, None);
                files.push(written(path));
            }
            _ if marker == Some("End Patch") => ended = true,
            _ if marker == Some("End of File") || line.trim().is_empty() => {}
            (
                _,
                Some(FileAccess {
                    new_text: Some(text), ..
                }),
            ) if line.starts_with(['+', '-', ' ', '@', '\\']) => {
                text.extend(line.strip_prefix('+').into_iter().flat_map(|added| [added, "\n"]));
            }
            _ if ended => {}
            _ => return Err(BadPatch::Line(number)),
        }
    }
    if ended { Ok(files) } else { Err(BadPatch::NoEnd) }
}
