"""What a Bash line would do, as the built-in guards see it. Needs no grant."""

from dataclasses import dataclass
from typing import Any, Literal

from . import _host
from ._errors import call, text


@dataclass(frozen=True)
class Word:
    """An argument after expansion, and without its quotes."""

    text: str
    """With `…` for each part that cannot be known before the line runs."""
    known: bool


@dataclass(frozen=True)
class Touch:
    path: Word
    """Absolute, where its start is known. Globs stay as written."""
    access: Literal["read", "write", "delete"]
    recursive: bool


@dataclass(frozen=True)
class Command:
    program: str
    """Without its folder."""
    args: list[Word]
    cwd: str | None
    env: dict[str, Word]
    """The variables that the line exports to it."""
    remote: bool
    """It runs on another machine, or in a container."""
    files: list[Touch]


@dataclass(frozen=True)
class Script:
    commands: list[Command]
    """Those of every branch, in order. A wrapper such as `sudo` comes before what it runs."""
    unparsed: str | None
    """Why they may not be all: the line is not valid Bash, or is past a limit."""


def parse(line: str) -> Script:
    """Read a line that starts in the event's working directory."""
    return _script(call(_host.shell.parse, text(line), None))


def find(line: str, pattern: str) -> Script:
    """The same, with only the commands that match a pattern such as `git commit`, as in a rule."""
    return _script(call(_host.shell.parse, text(line), text(pattern)))


def _script(raw: Any) -> Script:
    return Script([_command(command) for command in raw.commands], raw.unparsed)


def _command(raw: Any) -> Command:
    args = [_word(arg) for arg in raw.args]
    env = {name: _word(value) for name, value in raw.env}
    files = [Touch(_word(f.path), f.access.name.lower(), f.recursive) for f in raw.files]
    return Command(raw.program, args, raw.cwd, env, raw.remote, files)


def _word(raw: Any) -> Word:
    return Word(raw.text, raw.known)
