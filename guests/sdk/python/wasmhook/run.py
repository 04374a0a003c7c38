"""Starts the command lines that `grants.run` names."""

from collections.abc import Iterable
from dataclasses import dataclass

from . import _errors, _host


@dataclass(frozen=True)
class Outcome:
    started: bool
    """False if the command takes `{paths}` and got none, or if the call is not for real."""
    takes_paths: bool
    """The command has `{paths}`."""
    exit_code: int
    """Minus the signal's number, if one ended it. 0 if it was not waited for."""
    output: str
    """The last 64 KiB of both streams, in the order in which they came."""
    stdout: str
    truncated: bool
    """`output` has lost its start."""


def command(
    name: str, *, paths: Iterable[str] = (), text: str | None = None, stdin: str | None = None
) -> Outcome:
    """Run it, and wait. One that is missing or overruns raises, and one that exits 1 does not."""
    filled = [None if value is None else _errors.text(value) for value in (text, stdin)]
    ended = _errors.call(_host.run.command, _errors.text(name), _errors.texts(paths), *filled)
    return Outcome(
        started=ended.started,
        takes_paths=ended.takes_paths,
        exit_code=ended.exit_code,
        output=ended.output,
        stdout=ended.stdout,
        truncated=ended.truncated,
    )
