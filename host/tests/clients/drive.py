"""Runs one real client in the current folder, against a scripted model and with no network.

The job comes on standard input, as JSON:

    agent       the client's name in `clients.py`
    executable  its program
    path, env   the PATH and the other variables that it starts with
    calls       the model's tool calls, as [name, input]; "Bash" means the client's shell tool

The report goes to standard output:

    results     for each call, the text that the model got back, or null
    requests    every request to the model: all that it was told
    mcp_calls   what reached the MCP server

The client gets its own network, mount and PID namespaces, an emptied environment, a scratch HOME
and a dummy key. Files are NOT sandboxed, so script harmless calls only.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import mcp_server
from apis import Json, ToolCall
from clients import CLIENTS, Client, Place
from model import ScriptedModel

TIMEOUT_SECONDS = 120


def enter_namespaces() -> int:
    """Starts this script again in new namespaces, on the same standard input and output."""
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    with tempfile.TemporaryDirectory(prefix="client-") as scratch:
        command = [*unshare, sys.executable, "-B", __file__, scratch]
        done = subprocess.run(command, env={"PATH": os.defpath}, timeout=TIMEOUT_SECONDS)
    return done.returncode


def run_session(job: Json, scratch: Path) -> Json:
    # When process 1 exits, so does everything that the client has started.
    if os.getpid() != 1:
        sys.exit("refusing to run a client outside new namespaces")
    bring_up_loopback()
    model = ScriptedModel()
    place = Place(home=scratch / "home", project=Path.cwd(), model_url=model.url)
    client = CLIENTS[job["agent"]](place)
    calls = [native_call(client, name, tool_input) for name, tool_input in job["calls"]]

    write_home(place.home, client)
    model.start(client.api, calls)
    run_client(job, client, place.home, scratch)

    unanswered = [None] * (len(calls) - len(model.results))
    return {
        "results": model.results + unanswered,
        "requests": model.requests,
        "mcp_calls": mcp_server.received_calls(place.home),
    }


def bring_up_loopback() -> None:
    """As `ip link set lo up` does."""
    siocsifflags, iff_up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


def native_call(client: Client, name: str, tool_input: Json) -> ToolCall:
    if name == "Bash":
        return client.shell(tool_input["command"])
    return ToolCall(name, tool_input)


def write_home(home: Path, client: Client) -> None:
    home.mkdir()
    for name, text in client.home_files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")


def run_client(job: Json, client: Client, home: Path, scratch: Path) -> None:
    temp = scratch / "tmp"
    temp.mkdir(mode=0o700)
    env = {
        "PATH": job["path"],
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        **job["env"],
        **client.env,
        "HOME": str(home),
        "TMPDIR": str(temp),
        "XDG_RUNTIME_DIR": str(temp),
    }
    # A file and not a pipe, which a background process could hold open.
    log = scratch / "output"
    with log.open("wb") as output:
        done = subprocess.run(
            [job["executable"], *client.args],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if done.returncode != 0:
        said = log.read_text("utf-8", "replace")
        sys.exit(f"{job['agent']} ended with {done.returncode}:\n{said}")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(enter_namespaces())
    json.dump(run_session(json.load(sys.stdin), Path(sys.argv[1])), sys.stdout)
