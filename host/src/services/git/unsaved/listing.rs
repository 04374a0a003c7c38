//! What git says about some paths of one working tree. Names stay bytes, and come out as absolute paths.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Kind;
use crate::os::names;
use crate::services::git::program::{GitError, GitProgram, MAX_LISTING};

/// With more, git is asked about the whole tree, since a command line has its limits.
const MAX_PATHSPECS: usize = 100;

pub struct Lister<'a> {
    git: GitProgram<'a>,
    top: &'a Path,
    pathspecs: Vec<OsString>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Status {
    /// Those that hold something which HEAD does not. A deleted file holds nothing.
    pub tracked: Vec<(PathBuf, Kind)>,
    /// HEAD has them and the index does not. A file that is there all the same is work.
    pub removed: Vec<PathBuf>,
    /// Files, and folders in which git tracks nothing.
    pub untracked: Vec<PathBuf>,
    pub ignored: BTreeSet<PathBuf>,
}

pub struct IndexEntry {
    pub path: PathBuf,
    pub is_submodule: bool,
    /// git has been told not to look for changes in it, by `--assume-unchanged` or `--skip-worktree`.
    pub is_overlooked: bool,
}

impl<'a> Lister<'a> {
    /// No paths means the whole tree.
    pub async fn new(top: &'a Path, paths: &[&PathBuf]) -> Result<Self, GitError> {
        let mut pathspecs = Vec::new();
        if paths.len() <= MAX_PATHSPECS {
            for path in paths.iter().flat_map(|path| path.strip_prefix(top)) {
                pathspecs.push(OsString::from_iter([":(literal)".as_ref(), path.as_os_str()]));
            }
        }
        let git = GitProgram::at(top).without_filters().await?;
        Ok(Self { git, top, pathspecs })
    }

    pub fn is_narrowed(&self) -> bool {
        !self.pathspecs.is_empty()
    }

    pub async fn status(&self, with_untracked: bool) -> Result<Status, GitError> {
        let others = if with_untracked {
            "--untracked-files=normal --ignored=matching"
        } else {
            "--untracked-files=no"
        };
        let command = format!("status --porcelain=v2 -z --no-renames --ignore-submodules=all {others}");
        Ok(parse_status(self.top, &self.list(command.split(' ')).await?))
    }

    /// Each entry of the index that `is_wanted` picks.
    pub async fn index(&self, is_wanted: impl Fn(&IndexEntry) -> bool) -> Result<Vec<IndexEntry>, GitError> {
        let listing = self.list(["ls-files", "-z", "--stage", "-v"]).await?;
        let entries = records(&listing).filter_map(|record| parse_index_entry(self.top, record));
        Ok(entries.filter(is_wanted).collect())
    }

    /// The files that a revision has and the index lacks.
    pub async fn only_in(&self, revision: &str) -> Result<Vec<PathBuf>, GitError> {
        let command = "diff-index --cached -z --name-only --no-renames --diff-filter=D --end-of-options";
        let listing = self.list(command.split(' ').chain([revision])).await?;
        Ok(records(&listing).map(|name| absolute(self.top, name)).collect())
    }

    async fn list<'w>(&self, words: impl IntoIterator<Item = &'w str>) -> Result<Vec<u8>, GitError> {
        let mut arguments: Vec<OsString> = words.into_iter().map(OsString::from).collect();
        arguments.push("--".into());
        arguments.extend_from_slice(&self.pathspecs);
        self.git.exchange(&arguments, &[], MAX_LISTING).await
    }
}

fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

fn absolute(top: &Path, name: &[u8]) -> PathBuf {
    top.join(names::from_bytes(name.strip_suffix(b"/").unwrap_or(name)))
}

pub fn parse_status(top: &Path, listing: &[u8]) -> Status {
    let mut status = Status::default();
    for record in records(listing) {
        let after_fields = |count: usize| {
            let name = record.splitn(count + 1, |&byte| byte == b' ').last();
            absolute(top, name.unwrap_or_default())
        };
        match record {
            [b'?', ..] => status.untracked.push(after_fields(1)),
            [b'!', ..] => {
                status.ignored.insert(after_fields(1));
            }
            [b'u', ..] => status.tracked.push((after_fields(10), Kind::Conflicted)),
            [b'1', b' ', b'D', ..] => status.removed.push(after_fields(8)),
            [b'1', b' ', in_index, in_tree, ..] => {
                for (letter, kind) in [(in_tree, Kind::Changed), (in_index, Kind::Staged)] {
                    if !matches!(letter, b'.' | b'D') {
                        status.tracked.push((after_fields(8), kind));
                    }
                }
            }
            _ => {}
        }
    }
    status
}

/// Such as `H 100644 ID 0\tNAME`.
pub fn parse_index_entry(top: &Path, record: &[u8]) -> Option<IndexEntry> {
    let tab = record.iter().position(|&byte| byte == b'\t')?;
    Some(IndexEntry {
        path: absolute(top, &record[tab + 1..]),
        is_submodule: record[1..].starts_with(b" 160000"),
        is_overlooked: record[0] == b'S' || record[0].is_ascii_lowercase(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_holds_something_is_work() {
        let listing = [
            "1 .M N... 100644 100644 100644 aa aa a b",
            "1 AD N... 000000 100644 000000 00 bb staged",
            "1 .D N... 100644 100644 000000 aa aa deleted",
            "1 D. N... 100644 000000 000000 aa 00 removed",
            "u UU N... 100644 100644 100644 100644 aa bb cc both",
            "? new/",
            "! new/a.log",
        ];
        let expected = Status {
            tracked: vec![
                ("/shop/a b".into(), Kind::Changed),
                ("/shop/staged".into(), Kind::Staged),
                ("/shop/both".into(), Kind::Conflicted),
            ],
            removed: vec!["/shop/removed".into()],
            untracked: vec!["/shop/new".into()],
            ignored: ["/shop/new/a.log".into()].into(),
        };
        assert_eq!(parse_status("/shop".as_ref(), listing.join("\0").as_bytes()), expected);
    }
}
