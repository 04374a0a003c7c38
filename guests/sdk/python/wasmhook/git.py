"""A folder's repository, its uncommitted work and its newest commits. Needs the `git` grant."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from . import _host
from ._errors import call, text, texts, unsigned


@dataclass(frozen=True)
class Repository:
    root: str
    """The top of the working tree: for a linked worktree, its own."""
    branch: str | None
    """None when HEAD is detached."""


@dataclass(frozen=True)
class Status:
    """What is not committed. Each path is relative to the repository's root."""

    repository: Repository
    changed: list[str]
    """Tracked files that differ from the index."""
    staged: list[str]
    untracked: list[str]
    ahead: int | None
    """Commits, against the branch's upstream. None if it has none."""
    behind: int | None


@dataclass(frozen=True)
class Commit:
    id: str
    author: str
    time: datetime
    subject: str


def find(folder: str = ".") -> Repository | None:
    """The repository that a folder lies in, if any."""
    found = call(_host.git.find, text(folder))
    return None if found is None else Repository(found.root, found.branch)


def status(folder: str = ".") -> Status | None:
    """None if the folder lies in no repository. Here and below, an empty one is the project."""
    found = call(_host.git.status, text(folder))
    if found is None:
        return None
    repository = Repository(found.repository.root, found.repository.branch)
    return Status(
        repository, found.changed, found.staged, found.untracked, found.ahead, found.behind
    )


def commits(folder: str = ".", count: int = 10) -> list[Commit]:
    """The newest commits of HEAD, at most 1,000."""
    return [
        Commit(
            found.id, found.author, datetime.fromtimestamp(found.time / 1000, UTC), found.subject
        )
        for found in call(_host.git.commits, text(folder), unsigned(count, 32))
    ]


def diff(folder: str = ".", paths: Iterable[str] = (), *, staged: bool = False) -> str:
    """The patch from HEAD to the working tree, or to the index. Needs `files.read` on the paths."""
    return str(call(_host.git.diff, text(folder), texts(paths), bool(staged)))
