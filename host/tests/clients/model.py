"""A mock model on loopback, which asks for one scripted tool call in each turn."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from apis import Api, Json, ToolCall

PROMPT = "Run the scripted tool calls."


class ScriptedModel(ThreadingHTTPServer):
    """It has its port before it starts, since a client's settings need the URL."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []
        self.results: list[str] = []

    def start(self, api: Api, calls: list[ToolCall | None]) -> None:
        """None stands for an attempt to end the turn. The script goes on if a hook refuses that."""
        self.api = api
        self.calls = calls
        self.stops = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Json) -> str:
        """Asks for the first call that has no result yet, or ends the turn."""
        self.requests.append(request)
        new_results = self.api.results(request)[len(self.results) :]
        self.results.extend(new_results)

        turn = len(self.results) + self.stops
        # Clients also make side requests, such as for a title.
        is_main = bool(request.get("tools")) and PROMPT in json.dumps(request)
        call = self.calls[turn] if is_main and turn < len(self.calls) else None
        if is_main and call is None:
            self.stops += 1
        return self.api.reply(f"call_{turn}", call)


class RequestHandler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not urlsplit(self.path).path.endswith(self.server.api.endpoint):
            self.send_error(404)
            return
        reply = self.server.answer(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps standard error for failures."""
