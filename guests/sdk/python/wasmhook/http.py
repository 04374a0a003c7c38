"""Requests below the endpoints that `grants.http` names. Their secrets stay in the host."""

import json
from dataclasses import dataclass
from urllib.parse import quote

from . import _host
from ._errors import HostError, as_bytes, call, text
from ._event import Json


@dataclass(frozen=True)
class Response:
    sent: bool
    """False if the call is not for real, as under `explain`. The status is then 0."""
    status: int
    headers: dict[str, str]
    """Each name is in lower case."""
    body: bytes

    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")

    def json(self) -> Json:
        """None if the request was not sent."""
        return json.loads(self.text()) if self.sent else None


def encode(value: object) -> str:
    """Percent-encode a value for a path or a query."""
    return quote(text(str(value)), safe="")


def get(endpoint: str, path: str, *, any_status: bool = False) -> Response:
    return request("GET", endpoint, path, any_status=any_status)


def post(endpoint: str, path: str, body: Json, *, any_status: bool = False) -> Response:
    """Send `body` as JSON."""
    source, headers = json.dumps(body, allow_nan=False), {"content-type": "application/json"}
    return request("POST", endpoint, path, body=source, headers=headers, any_status=any_status)


def request(
    method: str,
    endpoint: str,
    path: str,
    *,
    body: str | bytes = b"",
    headers: dict[str, str] | None = None,
    any_status: bool = False,
) -> Response:
    """Any status but 2xx, 404 and 410 raises, so that an outage is never taken for "not found".

    `path` lies below the endpoint's URL. The only headers are `accept` and `content-type`.
    """
    pairs = [(text(name), text(value)) for name, value in (headers or {}).items()]
    outgoing = _host.http.Request(text(endpoint), text(method), text(path), pairs, as_bytes(body))
    answer = call(_host.http.send, outgoing)
    is_an_answer = 200 <= answer.status < 300 or answer.status in (404, 410)
    if answer.sent and not is_an_answer and not any_status:
        raise HostError(f"{method} {endpoint}/{path}: the server answered {answer.status}")
    return Response(answer.sent, answer.status, dict(answer.headers), bytes(answer.body))
