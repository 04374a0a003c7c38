"""The hook's own variables. Needs each name in the `env` grant."""

from . import _host
from ._errors import call, text


def get(name: str) -> str | None:
    """None if it is not set. wasmhook's `.env` is not read."""
    value: str | None = call(_host.env.get, text(name))
    return value
