//! The newest commits, and the patch from the last one to the work in hand.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::program::{GitError, GitProgram};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub time: u64,
    pub subject: String,
}

pub async fn commits(root: &Path, count: u32) -> Result<Vec<Commit>, GitError> {
    let limit = format!("--max-count={count}");
    let format = "--format=%H%n%ct%n%an%n%s";
    // A new branch has no HEAD yet.
    let arguments = [
        "log",
        "-z",
        "--no-show-signature",
        format,
        &limit,
        "--ignore-missing",
        "HEAD",
        "--",
    ];
    let log = GitProgram::at(root).run(&arguments).await?;
    Ok(log.split('\0').filter_map(parse_commit).collect())
}

fn parse_commit(record: &str) -> Option<Commit> {
    let mut fields = record.splitn(4, '\n');
    Some(Commit {
        id: fields.next()?.into(),
        time: fields.next()?.parse::<u64>().unwrap_or(0).saturating_mul(1000),
        author: fields.next()?.into(),
        subject: fields.next()?.into(),
    })
}

/// Of the absolute `paths`, less those in `left_out`.
pub async fn diff(root: &Path, paths: &[PathBuf], left_out: &[PathBuf], staged: bool) -> Result<String, GitError> {
    let git = GitProgram::at(root).without_filters().await?;
    let base = match git.run(&["rev-parse", "--verify", "--quiet", "HEAD"]).await {
        Err(GitError::Failed(_)) => git.run(&["hash-object", "-t", "tree", "--stdin"]).await?,
        head => head?,
    };
    let mut pathspecs = Vec::new();
    for path in paths {
        pathspecs.push(format!(":(literal){}", path.display()));
    }
    for below_root in left_out.iter().flat_map(|path| path.strip_prefix(root)) {
        pathspecs.push(format!(":(exclude,literal){}", below_root.display()));
    }
    // `git diff` would refresh the index, under its lock.
    let mut arguments = vec!["diff-index", "--patch", "--no-ext-diff", "--no-textconv"];
    arguments.extend(["--submodule=short", "--ignore-submodules=dirty"]);
    arguments.extend(staged.then_some("--cached"));
    arguments.extend([base.trim(), "--"]);
    arguments.extend(pathspecs.iter().map(String::as_str));
    git.run(&arguments).await
}
