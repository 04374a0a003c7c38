"""What componentize-py builds: it loads `policy.py`, and turns exceptions into messages."""

import json
import os
import traceback
from importlib import import_module
from typing import Any

from . import _host
from ._errors import text
from ._event import Event
from ._policy import Setup, Verdict, registered
from ._settings import BadSettings, convert

# A guest has no files, so it can import only what was loaded when it was built.
for _module in [
    *("_strptime", "base64", "collections", "datetime", "decimal", "fnmatch", "functools"),
    *("hashlib", "itertools", "math", "pathlib", "re", "shlex", "string", "textwrap"),
    *("unicodedata", "urllib.parse", "encodings.ascii", "encodings.cp1252", "encodings.idna"),
    *("encodings.latin_1", "encodings.unicode_escape", "encodings.utf_16", "encodings.utf_8_sig"),
    "policy",
]:
    import_module(_module)

if len(registered) != 1:
    raise RuntimeError("policy.py must mark exactly one function with @policy(...)")
_policy = registered[0]


def _failure(error: BaseException) -> Any:
    """The message, with the last line of the author's own code that led to it."""
    if isinstance(error, BadSettings):
        return _host.Err(str(error))
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    own = os.path.dirname(_policy.evaluate.__code__.co_filename)
    places = [f"{os.path.basename(p)}:{line}" for p, line in frames if os.path.dirname(p) == own]
    if len(places) > 1:
        _host.audit.log("called through " + ", ".join(places[-20:]))
    place = f" ({places[-1]})" if places else ""
    return _host.Err(text(f"{type(error).__name__}: {error}{place}"))


class Guest:
    def describe(self, settings: str) -> None:
        try:
            _policy.describe(Setup(), convert(_policy.settings, json.loads(settings), "settings"))
        except BaseException as error:
            raise _failure(error) from None

    def evaluate(self, event: Any, settings: str) -> Any:
        try:
            typed = convert(_policy.settings, json.loads(settings), "settings")
            verdict: object = _policy.evaluate(Event(event), typed)
        except BaseException as error:
            raise _failure(error) from None
        if not isinstance(verdict, Verdict):
            code = _policy.evaluate.__code__
            place = f"{os.path.basename(code.co_filename)}:{code.co_firstlineno}"
            raise _host.Err(f"{code.co_name} returned {verdict!r}, not a verdict ({place})")
        if verdict.kind == "pass":
            return _host.hook.Verdict_Pass()
        return getattr(_host.hook, f"Verdict_{verdict.kind.title()}")(verdict.reason)
