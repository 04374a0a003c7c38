from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from . import _host
from ._errors import text
from ._event import Event

S = TypeVar("S")


@dataclass(frozen=True)
class Verdict:
    """Make one with `passed`, `approve`, `ask` or `deny`."""

    kind: Literal["pass", "approve", "ask", "deny"]
    reason: str = ""


def passed() -> Verdict:
    """No objection: the agent's own permission rules still apply."""
    return Verdict("pass")


def approve(reason: str) -> Verdict:
    """Skip the agent's permission prompt. Needs the `approve` grant."""
    return Verdict("approve", text(reason))


def ask(reason: str) -> Verdict:
    """Let the person decide."""
    return Verdict("ask", text(reason))


def deny(reason: str) -> Verdict:
    return Verdict("deny", text(reason))


Grant = Literal["approve", "rewrite", "files", "git", "state", "redact", "snapshot"]


class Setup:
    """What a policy declares about itself."""

    def summary(self, line: str) -> None:
        _host.setup.summary(text(line))

    def on(self, event: str, *tools: str) -> None:
        """Run at this event, for these tools. `*` is a wildcard, and none means all."""
        _host.setup.on(text(event), [text(tool) for tool in tools])

    def needs_table(self, table: str, database: str | None = None) -> None:
        """Have a missing table grant reported at load."""
        _host.setup.needs_table(database and text(database), text(table))

    def needs(self, grant: Grant) -> None:
        """Have a missing grant reported at load."""
        _host.setup.needs_grant(text(grant))

    def wants(self, grant: Grant) -> None:
        """Name a grant that the policy can work without. `doctor` gives the line to add."""
        _host.setup.wants_grant(text(grant))

    def needs_part(self, part: str) -> None:
        """As `needs`, for one part of a grant, such as `run.NAME` or `files.read.ROOT`."""
        _host.setup.needs_grant(text(part))


@dataclass(frozen=True)
class Registered:
    settings: type
    describe: Callable[[Setup, Any], None]
    evaluate: Callable[[Event, Any], Verdict]


registered: list[Registered] = []


def policy(
    settings: type[S], describe: Callable[[Setup, S], None]
) -> Callable[[Callable[[Event, S], Verdict]], Callable[[Event, S], Verdict]]:
    """Marks the function that judges a call. `settings` is a dataclass for `[settings]`."""

    def register(evaluate: Callable[[Event, S], Verdict]) -> Callable[[Event, S], Verdict]:
        registered.append(Registered(settings, describe, evaluate))
        return evaluate

    return register
