from collections.abc import Callable, Iterable
from typing import Any

from . import _host


class HostError(Exception):
    """A lookup failed. Unless it is caught, the policy fails and its `on_failure` decides."""


class Denied(HostError):
    """The host refused a request, for lack of a grant or as unsafe SQL."""


def call(function: Callable[..., Any], *arguments: object) -> Any:
    """Call the host, and raise its failure as an ordinary exception."""
    try:
        return function(*arguments)
    except _host.Err as error:
        failure = error.value
    if isinstance(failure, _host.db.Failure_Denied):
        raise Denied(f"denied: {failure.value}")
    raise HostError(getattr(failure, "value", failure))


def int64(number: int) -> int:
    """The bindings would trap, and lose the message."""
    if not -(2**63) <= number < 2**63:
        raise OverflowError(f"the integer {number} does not fit in 64 signed bits")
    return number


def unsigned(number: int, bits: int) -> int:
    if not 0 <= number < 2**bits:
        raise OverflowError(f"the integer {number} does not fit in {bits} unsigned bits")
    return number


def as_bytes(contents: str | bytes) -> bytes:
    return contents if isinstance(contents, bytes) else text(contents).encode()


def texts(values: Iterable[str]) -> list[str]:
    """A lone string would be read as its letters."""
    if isinstance(values, str):
        raise TypeError("expected a list of str, not a str")
    return [text(value) for value in values]


def text(value: str) -> str:
    """The bindings trap on anything but text, and on half a character."""
    if not isinstance(value, str):
        raise TypeError(f"expected str, not {type(value).__name__}")
    return value.encode(errors="replace").decode()
