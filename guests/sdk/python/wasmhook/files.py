"""Where things are, and the files below granted roots. Needs the `files` grant."""

from typing import Literal

from . import _host
from ._errors import call, text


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
