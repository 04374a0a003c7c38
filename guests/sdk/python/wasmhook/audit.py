"""Records for the audit log, and lines for the policy's author."""

import json

from . import _host
from ._errors import call, text
from ._event import Json


def emit(name: str, data: Json) -> None:
    """Append an `event` record. One run may emit 64 records of 16 KiB."""
    call(_host.audit.emit, text(name), json.dumps(data, allow_nan=False))


def log(line: object) -> None:
    """A line that `explain` and `test` show."""
    _host.audit.log(text(str(line)))


def is_explaining() -> bool:
    """Whether `explain` or `test` will show the log, so that it is worth saying more."""
    return bool(_host.audit.is_explaining())
