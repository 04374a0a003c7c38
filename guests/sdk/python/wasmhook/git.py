"""A folder's repository and branch. Needs the `git` grant."""

from dataclasses import dataclass

from . import _host
from ._errors import call, text


@dataclass(frozen=True)
class Repository:
    root: str
    """The top of the working tree: for a linked worktree, its own."""
    branch: str | None
    """None when HEAD is detached."""


def find(folder: str = ".") -> Repository | None:
    """The repository that a folder lies in, if any."""
    found = call(_host.git.find, text(folder))
    return None if found is None else Repository(found.root, found.branch)
