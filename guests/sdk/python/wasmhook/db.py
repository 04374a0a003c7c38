"""SQL on the granted databases, with `?` placeholders. A failure raises `HostError`."""

from typing import Any, TypeAlias

from . import _host
from ._errors import call, int64, text

Value: TypeAlias = None | int | float | str | bytes
"""Decimals, dates and integers beyond 64 bits come back as exact text."""


class Rows(list[dict[str, Any]]):
    """Each row by column name."""

    truncated: bool = False
    """More rows matched than `max_rows`."""


def query(sql: str, *params: Value, database: str | None = None, max_rows: int = 100) -> Rows:
    """Run a SELECT."""
    found = _select(sql, params, database, max_rows)
    rows = Rows(dict(zip(found.columns, map(_native, row), strict=True)) for row in found.rows)
    rows.truncated = found.truncated
    return rows


def value(sql: str, *params: Value, database: str | None = None) -> Any:
    """The first column of the first row, or None if there is no row."""
    rows = _select(sql, params, database, 100).rows
    return _native(rows[0][0]) if rows else None


def execute(sql: str, *params: Value, database: str | None = None) -> int:
    """Run a statement that the grant lists word for word, and give the rows affected."""
    request = _host.db.ExecuteRequest(text(sql), [_raw(p) for p in params], database)
    return int(call(_host.db.execute, request).affected_rows)


def _select(sql: str, params: tuple[Value, ...], database: str | None, max_rows: int) -> Any:
    if not 0 <= max_rows < 2**32:
        raise OverflowError(f"max_rows cannot be {max_rows}")
    request = _host.db.QueryRequest(text(sql), [_raw(p) for p in params], database, max_rows)
    return call(_host.db.query, request)


def _raw(param: object) -> Any:
    match param:
        case None:
            return _host.db.Value_Null()
        case int():
            return _host.db.Value_Integer(int64(int(param)))
        case float():
            return _host.db.Value_Real(param)
        case str():
            return _host.db.Value_Text(text(param))
        case bytes():
            return _host.db.Value_Blob(param)
    raise TypeError(f"a {type(param).__name__} cannot be a query parameter")


def _native(raw: Any) -> Value:
    return getattr(raw, "value", None)
