//! The newest commits, those that only one ref holds, and the patch from the last one to the work in hand.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::program::{GitError, GitProgram};

const MAX_STRANDED: u32 = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub time: u64,
    pub subject: String,
}

pub async fn commits(root: &Path, count: u32) -> Result<Vec<Commit>, GitError> {
    // A new branch has no HEAD yet.
    log(root, count, &["--ignore-missing", "HEAD"]).await
}

/// The commits that no ref would hold if `tip` moved to `kept`, or went. `None` if either names no commit.
pub async fn stranded(root: &Path, tip: &str, kept: Option<&str>) -> Result<Option<Vec<Commit>>, GitError> {
    let git = GitProgram::at(root);
    let tip = if tip == "HEAD" {
        tip.into()
    } else {
        format!("refs/heads/{tip}")
    };
    let Some(own_ref) = resolve(&git, &["--symbolic-full-name"], &tip).await? else {
        return Ok(None);
    };
    let mut revisions = vec![
        tip,
        "--not".into(),
        format!("--exclude={own_ref}"),
        "--glob=refs/*".into(),
    ];
    if let Some(kept) = kept {
        let Some(commit) = resolve(&git, &[], &format!("{kept}^{{commit}}")).await? else {
            return Ok(None);
        };
        revisions.push(commit);
    }
    let revisions: Vec<&str> = revisions.iter().map(String::as_str).collect();
    log(root, MAX_STRANDED, &revisions).await.map(Some)
}

/// Whether a repository has a stash, or a commit that none of its remotes is known to have.
pub async fn has_unpushed(root: &Path) -> Result<bool, GitError> {
    let mut revisions = vec!["--all", "--not", "--remotes"];
    // A clone of one tag has no remote branch.
    if !GitProgram::at(root).run(&["remote"]).await?.is_empty() {
        revisions.push("--tags");
    }
    Ok(!log(root, 1, &revisions).await?.is_empty())
}

async fn resolve(git: &GitProgram<'_>, options: &[&str], revision: &str) -> Result<Option<String>, GitError> {
    let arguments = [
        &["rev-parse", "--verify", "--quiet"],
        options,
        &["--end-of-options", revision],
    ]
    .concat();
    match git.run(&arguments).await {
        Ok(name) => Ok(Some(name.trim().into())),
        // With `--quiet`, only a git that is broken has anything to say, as on a Mac without Xcode's tools.
        Err(GitError::Failed(said)) if said.is_empty() => Ok(None),
        Err(error) => Err(error),
    }
}

async fn log(root: &Path, count: u32, revisions: &[&str]) -> Result<Vec<Commit>, GitError> {
    let limit = format!("--max-count={count}");
    let options = ["log", "-z", "--no-show-signature", "--format=%H%n%ct%n%an%n%s", &limit];
    let log = GitProgram::at(root)
        .run(&[&options, revisions, &["--"]].concat())
        .await?;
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
