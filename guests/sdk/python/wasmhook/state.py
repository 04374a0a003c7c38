"""A policy's own keys, kept between calls. Needs the `state` grant."""

from datetime import timedelta
from typing import Any, Literal, TypeAlias

from . import _host
from ._errors import call, int64, text

Scope: TypeAlias = Literal["session", "project"]


def get(scope: Scope, key: str) -> str | None:
    value: str | None = call(_host.state.get, _scope(scope), text(key))
    return value


def set(scope: Scope, key: str, value: str, ttl: timedelta | None = None) -> None:
    call(_host.state.set, _scope(scope), text(key), text(value), _millis(ttl))


def add(scope: Scope, key: str, amount: int = 1, ttl: timedelta | None = None) -> int:
    """Add atomically and give the sum. A missing key counts as 0; only then does `ttl` apply."""
    return int(call(_host.state.add, _scope(scope), text(key), int64(amount), _millis(ttl)))


def remove(scope: Scope, key: str) -> None:
    call(_host.state.remove, _scope(scope), text(key))


def entries(scope: Scope, prefix: str = "") -> dict[str, str]:
    """The keys that start so, in order, each with its value."""
    return dict(call(_host.state.entries, _scope(scope), text(prefix)))


def clear(scope: Scope, prefix: str) -> None:
    """Forget all the keys that start so."""
    call(_host.state.clear, _scope(scope), text(prefix))


def _scope(scope: Scope) -> Any:
    return _host.state.Scope[scope.upper()]


def _millis(ttl: timedelta | None) -> int | None:
    return None if ttl is None else max(0, ttl // timedelta(milliseconds=1))
