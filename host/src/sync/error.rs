//! Why a source could not be brought up to date. Each completes a sentence about that source.

use std::io;

use crate::catalog::manifest::Flaw;
use crate::config::short_commit;
use crate::util::mistake::Mistake;

#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    #[error("its address or its signers are not trusted. Look at wasmhook.toml, then run `wasmhook trust`")]
    Untrusted,
    #[error("{address} cannot be fetched: {cause}")]
    Unreachable { address: String, cause: Box<Self> },
    #[error("this machine's record of its revision cannot be read")]
    UnreadableStatus,
    #[error("git cannot be started: {0}")]
    NoGit(io::Error),
    #[error("{0}")]
    Git(String),
    #[error("git did not finish in {0} s")]
    TimedOut(u64),
    #[error("the repository has no branch, tag or commit `{0}`")]
    NoRef(String),
    #[error("`{0}` is both a branch and a tag; write refs/heads/{0} or refs/tags/{0}")]
    AmbiguousRef(String),
    #[error("the repository no longer has the locked commit {}", short_commit(.0))]
    NoCommit(String),
    #[error(
        "the tag {tag} has been moved, from {} to {}. If that was meant, sync with `--to {tag}`",
        short_commit(.from),
        short_commit(.to)
    )]
    MovedTag { tag: String, from: String, to: String },
    #[error(
        "{reference} now names {}, which is older than {} or unrelated to it. If that was meant, sync with `--update`",
        short_commit(.to),
        short_commit(.from)
    )]
    NotDescendant {
        reference: String,
        from: String,
        to: String,
    },
    #[error("{0}; sync with `--update` to move it")]
    ChangedRef(String),
    #[error("neither the commit {} nor a tag on it is signed by one of its `signers`{remark}; whoever publishes the source has to sign it", short_commit(.commit))]
    Unsigned { commit: String, remark: String },
    #[error("the commit {} has no folder `{path}`", short_commit(.commit))]
    NoFolder { commit: String, path: String },
    #[error("the commit {} has no policies there; is its `path` right?", short_commit(.0))]
    NoPolicies(String),
    #[error("it has more than {files} files or {mebibytes} MiB; name a smaller folder with `path`")]
    TooLarge { files: usize, mebibytes: u64 },
    #[error("{0} is a symbolic link, which a source's policies cannot be")]
    Link(String),
    #[error("it holds the path {0:?}, which is not UTF-8 text or leads out of its folder")]
    BadPath(String),
    #[error("the commit {} does not load: {problem}", short_commit(.commit))]
    Broken { commit: String, problem: String },
    #[error(transparent)]
    Flaw(#[from] Flaw),
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Io(#[from] io::Error),
}
