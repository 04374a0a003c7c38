"""Where things are, and the files below granted roots. Needs the `files` grant."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from . import _host
from ._errors import as_bytes, call, text, unsigned


@dataclass(frozen=True)
class Entry:
    name: str
    """Without its folder."""
    kind: Literal["file", "folder", "link", "other"]
    size: int
    modified: datetime


def locate(folder: Literal["home", "temp", "project", "policy", "cache", "state"]) -> str | None:
    """Where the folder really is, or None if the user has no such folder."""
    path: str | None = call(_host.files.locate, _host.files.Folder[folder.upper()])
    return path


def resolve(path: str) -> str:
    """Where any path really leads, through symlinks and `..`. It need not exist."""
    return str(call(_host.files.resolve, text(path)))


def exists(path: str) -> bool:
    return bool(call(_host.files.exists, text(path)))


def read(path: str) -> bytes:
    """A regular file of at most 4 MiB below a granted root."""
    return bytes(call(_host.files.read, text(path)))


def read_text(path: str) -> str:
    return read(path).decode()


def read_range(path: str, offset: int, length: int) -> bytes:
    """Up to `length` bytes, at most 4 MiB, of a file of any size."""
    start, count = unsigned(offset, 64), unsigned(length, 32)
    return bytes(call(_host.files.read_range, text(path), start, count))


def stat(path: str) -> Entry | None:
    """What the path leads to, if anything."""
    found = call(_host.files.stat, text(path))
    return None if found is None else _entry(found)


def entries(folder: str) -> list[Entry]:
    """A folder's entries in order of name, at most 10,000. Links are not followed."""
    return [_entry(found) for found in call(_host.files.entries, text(folder))]


def write(path: str, contents: str | bytes) -> None:
    """Replace a file below a root of `files.write`. Missing folders are made."""
    call(_host.files.write, text(path), as_bytes(contents))


def append(path: str, contents: str | bytes) -> None:
    call(_host.files.append, text(path), as_bytes(contents))


def remove(path: str) -> None:
    """Remove a file, a link or an empty folder below such a root, if it exists."""
    call(_host.files.remove, text(path))


def _entry(found: Any) -> Entry:
    modified = datetime.fromtimestamp(found.modified / 1000, UTC)
    return Entry(found.name, found.kind.name.lower(), found.size, modified)
