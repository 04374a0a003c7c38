//! What is not committed, and how the branch stands against its upstream.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::program::{GitError, GitProgram};

/// Each path is relative to the repository's root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub changed: Vec<String>,
    pub staged: Vec<String>,
    pub untracked: Vec<String>,
    pub ahead: Option<u32>,
    pub behind: Option<u32>,
}

pub async fn read(root: &Path) -> Result<Changes, GitError> {
    let git = GitProgram::at(root).without_filters().await?;
    // A submodule's own changes are left out, since git would read them under that repository's settings.
    let arguments = "status --porcelain=v2 -z --branch --ahead-behind --untracked-files=all --no-renames \
        --ignore-submodules=dirty";
    Ok(parse(&git.run(&Vec::from_iter(arguments.split(' '))).await?))
}

pub fn parse(porcelain: &str) -> Changes {
    let mut changes = Changes::default();
    for record in porcelain.split('\0') {
        if let Some(path) = record.strip_prefix("? ") {
            changes.untracked.push(path.into());
        } else if let Some(counts) = record.strip_prefix("# branch.ab +") {
            let (ahead, behind) = counts.split_once(" -").unwrap_or_default();
            (changes.ahead, changes.behind) = (ahead.parse().ok(), behind.parse().ok());
        } else if let Some(entry) = record.strip_prefix("1 ") {
            let path = after_fields(entry, 7);
            // The first letter is about the index, and the second about the working tree.
            if !entry.starts_with('.') {
                changes.staged.push(path.into());
            }
            if entry.get(1..2) != Some(".") {
                changes.changed.push(path.into());
            }
        } else if let Some(unmerged) = record.strip_prefix("u ") {
            changes.changed.push(after_fields(unmerged, 9).into());
        }
    }
    changes
}

fn after_fields(record: &str, count: usize) -> &str {
    record.splitn(count + 1, ' ').last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_record() {
        let records = [
            "# branch.ab +2 -1",
            "1 .M N... 100644 100644 100644 aa aa src/a b.rs",
            "1 AM N... 000000 100644 100644 00 bb new",
            "u UU N... 100644 100644 100644 100644 aa bb cc both",
            "? line\nbreak",
        ];
        let expected = Changes {
            changed: vec!["src/a b.rs".into(), "new".into(), "both".into()],
            staged: vec!["new".into()],
            untracked: vec!["line\nbreak".into()],
            ahead: Some(2),
            behind: Some(1),
        };
        assert_eq!(parse(&records.join("\0")), expected);
    }
}
