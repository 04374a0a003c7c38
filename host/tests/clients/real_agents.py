"""Drive the real Codex, Gemini and Copilot CLIs against a scripted mock API, offline.

    seen = run_shell_calls("codex", executable, project, ["touch x"], {"PATH": path})
    seen[0]  # the tool result text that the model saw, or None if the API never saw one

Checked with Node 20.20 (Gemini needs 20 or newer) and these npm packages, which put `codex`,
`gemini` and `copilot` in `node_modules/.bin`:

    npm install @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102

Hooks come from the project, where the caller writes them: `.codex/hooks.json`,
`.gemini/settings.json` or `.github/hooks/*.json`. The scratch HOME defines none. The project
and its hooks are trusted and every tool call is approved, so the CLIs' own trust and
approval steps are not tested.

The CLI runs headless in fresh network (loopback only), mount and PID namespaces, with an
emptied environment, a scratch HOME and a dummy key. Files are NOT sandboxed: script harmless
commands only. Needs Linux, util-linux `unshare`, and root or user namespaces.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal

Json = dict[str, Any]
Agent = Literal["codex", "gemini", "copilot"]
Launch = tuple[list[str], dict[str, str]]  # the CLI's arguments and environment

PROMPT = "Run the scripted shell commands."
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
SELF = [sys.executable, "-I", str(Path(__file__).resolve())]


def run_shell_calls(
    agent: Agent,
    executable: str | Path,
    project_dir: str | Path,
    commands: Sequence[str],
    env: Mapping[str, str] | None = None,
    *,
    start_in: str | Path = ".",
    timeout: float = 120,
    requests: list[Json] | None = None,
) -> list[str | None]:
    """Run one session in which the model asks for `commands`, one per turn.

    The CLI starts in `start_in`, relative to `project_dir`, which should be a git repository.
    Gemini loads no project hooks when it starts in a subfolder.
    `requests` receives every request body: all that the model was told.
    A PATH in `env` replaces the default; the folder of the caller's `node` is appended.
    Raises RuntimeError if the CLI fails, and subprocess.TimeoutExpired if it hangs.
    """
    if agent not in DIALECTS:
        raise ValueError(f"unknown agent {agent!r}: expected one of {', '.join(DIALECTS)}")
    project = Path(project_dir).resolve()
    cli_env = {"PATH": SYSTEM_PATH, "SHELL": "/bin/bash", "LANG": "C.UTF-8", **(env or {})}
    if node := shutil.which("node"):
        cli_env["PATH"] += f":{Path(node).parent}"
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    with tempfile.TemporaryDirectory(prefix="real-agents-") as scratch:
        job = {
            "agent": agent,
            "executable": str(Path(executable).resolve()),
            "env": cli_env,
            "project": str(project),
            "scratch": scratch,
            "commands": list(commands),
        }
        done = subprocess.run(
            ["env", "-i", f"PATH={SYSTEM_PATH}", *unshare, *SELF, "inside"],
            input=json.dumps(job),
            cwd=project / start_in,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    if done.returncode != 0:
        raise RuntimeError(f"isolated run of {agent} failed: {done.stderr}")
    seen, sent = json.loads(done.stdout)
    if requests is not None:
        requests.extend(sent)
    return [seen[index] if index < len(seen) else None for index in range(len(commands))]


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if "text" in block)


# Codex speaks the OpenAI Responses API.


def _codex_setup(home: Path, project: str, url: str) -> Launch:
    config = [
        'model = "gpt-5.5"',
        'model_provider = "mock"',
        "allow_login_shell = false",  # a login shell would reset the caller's PATH
        "analytics.enabled = false",
        "features.plugins = false",
        f'projects.{json.dumps(project, ensure_ascii=False)}.trust_level = "trusted"',
        "[model_providers.mock]",
        'name = "mock"',
        f'base_url = "{url}/v1"',
        'wire_api = "responses"',
        'env_key = "MOCK_API_KEY"',
    ]
    _write(home / ".codex/config.toml", "\n".join(config) + "\n")
    args = ["exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust", PROMPT]
    return args, {"CODEX_HOME": str(home / ".codex"), "MOCK_API_KEY": "dummy"}


def _codex_results(request: Json) -> list[str]:
    items = request["input"]
    return [_text(item["output"]) for item in items if item.get("type") == "function_call_output"]


def _codex_reply(call_id: str, command: str | None) -> list[Json]:
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "done"}],
    }
    if command is not None:
        item = {
            "type": "function_call",
            "call_id": call_id,
            "name": "exec_command",
            "arguments": json.dumps({"cmd": command, "yield_time_ms": 30_000}),
        }
    response = {"id": f"resp_{call_id}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


# Gemini speaks streamGenerateContent.


def _gemini_setup(home: Path, project: str, url: str) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "model": {"disableLoopDetection": True},  # a script may repeat a command
    }
    _write(home / ".gemini/settings.json", json.dumps(settings))
    return ["--model", "gemini-2.5-flash", "--yolo", "--prompt", PROMPT], {
        "GEMINI_CLI_HOME": str(home),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
    }


def _gemini_results(request: Json) -> list[str]:
    parts = [part for content in request["contents"] for part in content["parts"]]
    results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    return ["\n".join(map(str, result.values())) for result in results]  # "output" or "error"


def _gemini_reply(call_id: str, command: str | None) -> list[Json]:
    part: Json = {"text": "done"}
    if command is not None:
        part = {
            "functionCall": {
                "id": call_id,
                "name": "run_shell_command",
                "args": {"command": command},
            }
        }
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


# Copilot speaks the OpenAI Chat Completions API.


def _copilot_setup(home: Path, project: str, url: str) -> Launch:
    return ["--allow-all", "--prompt", PROMPT], {
        "COPILOT_HOME": str(home / ".copilot"),
        "COPILOT_OFFLINE": "true",
        "COPILOT_ALLOW_ALL": "true",  # exactly "true" also trusts the folder and its hooks
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "gpt-4.1",
    }


def _copilot_results(request: Json) -> list[str]:
    return [_text(m["content"]) for m in request["messages"] if m["role"] == "tool"]


def _copilot_reply(call_id: str, command: str | None) -> list[Json]:
    delta: Json = {"role": "assistant", "content": "done"}
    if command is not None:
        arguments = json.dumps({"command": command, "description": "scripted command"})
        call = {
            "index": 0,
            "id": call_id,
            "type": "function",
            "function": {"name": "bash", "arguments": arguments},
        }
        delta = {"role": "assistant", "tool_calls": [call]}
    stop = "stop" if command is None else "tool_calls"
    return [
        {
            "id": f"chat_{call_id}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "mock",
            "choices": [{"index": 0, "delta": delta, "finish_reason": stop}],
        }
    ]


@dataclass(frozen=True)
class Dialect:
    endpoint: str  # how the path of a model request ends
    setup: Callable[[Path, str, str], Launch]  # takes HOME, the project and the mock's URL
    results: Callable[[Json], list[str]]  # the tool results in a request, oldest first
    reply: Callable[[str, str | None], list[Json]]  # events that ask for a command, or finish


DIALECTS = {
    "codex": Dialect("/responses", _codex_setup, _codex_results, _codex_reply),
    "gemini": Dialect(":streamGenerateContent", _gemini_setup, _gemini_results, _gemini_reply),
    "copilot": Dialect("/chat/completions", _copilot_setup, _copilot_results, _copilot_reply),
}


def _start_api(dialect: Dialect, commands: list[str], seen: list[str], sent: list[Json]) -> str:
    """Serve the mock API on loopback and return its URL. New tool results go into `seen`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if not self.path.partition("?")[0].endswith(dialect.endpoint):
                self.send_error(404)
                return
            request = json.loads(body)
            sent.append(request)
            seen.extend(dialect.results(request)[len(seen) :])
            index = len(seen)
            is_main = bool(request.get("tools"))  # side requests, such as titles, offer none
            command = commands[index] if is_main and index < len(commands) else None
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in dialect.reply(f"call_{index}", command):
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def _inside() -> None:
    """PID 1 of the namespaces: when it exits, so does everything that the CLI started."""
    if os.getpid() != 1:
        sys.exit("refusing to run the CLI outside fresh namespaces")
    job = json.load(sys.stdin)
    with socket.socket() as sock:  # SIOCSIFFLAGS with IFF_UP, as `ip link set lo up` does
        fcntl.ioctl(sock, 0x8914, struct.pack("16sH22x", b"lo", 1))
    home, tmp = Path(job["scratch"], "home"), Path(job["scratch"], "tmp")
    home.mkdir()
    tmp.mkdir(mode=0o700)
    dialect = DIALECTS[job["agent"]]
    seen: list[str] = []
    sent: list[Json] = []
    url = _start_api(dialect, job["commands"], seen, sent)
    args, agent_env = dialect.setup(home, job["project"], url)
    env = {
        **job["env"],
        **agent_env,
        "HOME": str(home),
        "TMPDIR": str(tmp),
        "XDG_RUNTIME_DIR": str(tmp),
    }
    log = Path(job["scratch"], "output")
    with log.open("wb") as output:  # not a pipe, which a background process could hold open
        done = subprocess.run(
            [job["executable"], *args],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if done.returncode != 0:
        sys.exit(f"exit code {done.returncode}\n{log.read_text('utf-8', 'replace')}")
    json.dump([seen, sent], sys.stdout)


if __name__ == "__main__":
    if sys.argv[1:] != ["inside"]:
        sys.exit("import this module and call run_shell_calls()")
    _inside()
