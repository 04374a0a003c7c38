"""Runs one real client in the current folder, against a scripted model and with no network.

The job comes on standard input, as JSON:

    agent       the client's name in `clients.py`
    executable  its program
    path, env   the PATH and the other variables that it starts with
    calls       the model's tool calls, as [name, input]; "Bash" means the client's shell tool,
                "ReadFile" its way to read a `path`, and null an attempt to stop
    home        optional: a scratch folder to be its HOME, with the user's settings in it
    etc         optional: a folder whose files it finds in /etc, such as managed settings
    trusting    optional: if false, it trusts only the folders and hooks that its settings list

The report goes to standard output:

    results     for each call, the text that the model got back, or null
    stops       how often the model has tried to stop
    requests    every request to the model: all that it was told
    mcp_calls   what reached the MCP server
    printed     what the client printed for the person

The client gets its own network, mount and PID namespaces, an emptied environment, a scratch HOME,
an /etc of its own and a dummy key. Other files are NOT sandboxed, so script harmless calls only.
"""

import fcntl
import json
import os
import shutil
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
# All that a client gets of the machine's /etc. An agent's managed settings are not among it.
SHARED_FROM_ETC = [
    *["passwd", "group", "hosts", "nsswitch.conf", "ld.so.cache"],
    *["alternatives", "ssl/certs"],  # Copilot does not start without root certificates
]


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
    replace_etc(scratch / "etc", job.get("etc"))
    model = ScriptedModel()
    place = Place(
        home=Path(job.get("home", scratch / "home")),
        project=Path.cwd(),
        model_url=model.url,
        trusting=job.get("trusting", True),
    )
    client = CLIENTS[job["agent"]](place)
    calls = [native_call(client, *call) if call else None for call in job["calls"]]

    write_home(place.home, client)
    model.start(client.api, calls)
    printed = run_client(job, client, place.home, scratch)

    unanswered = [None] * (len(calls) - calls.count(None) - len(model.results))
    return {
        "results": model.results + unanswered,
        "stops": model.stops,
        "requests": model.requests,
        "mcp_calls": mcp_server.received_calls(place.home),
        "printed": printed,
    }


def bring_up_loopback() -> None:
    """As `ip link set lo up` does."""
    siocsifflags, iff_up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


def replace_etc(etc: Path, extra_files: str | None) -> None:
    etc.mkdir(mode=0o755)
    for name in SHARED_FROM_ETC:
        source = Path("/etc", name)
        if source.is_dir():
            shutil.copytree(source, etc / name, symlinks=True)
        elif source.exists():
            shutil.copy(source, etc / name)
    if extra_files and Path(extra_files).is_dir():
        shutil.copytree(extra_files, etc, dirs_exist_ok=True)
    subprocess.run(["mount", "--bind", etc, "/etc"], check=True)


def native_call(client: Client, name: str, tool_input: Json) -> ToolCall:
    if name == "Bash":
        return client.shell(tool_input["command"])
    if name == "ReadFile":
        return client.read(tool_input["path"])
    return ToolCall(name, tool_input)


def write_home(home: Path, client: Client) -> None:
    """A file that the job has put there stays. One of plain JSON gains the keys that it lacks."""
    home.mkdir(exist_ok=True)
    for name, text in client.home_files.items():
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            try:
                text = json.dumps(json.loads(text) | json.loads(path.read_text("utf-8")))
            except ValueError:
                continue
        path.write_text(text, encoding="utf-8")
    for name, text in client.own_files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")


def run_client(job: Json, client: Client, home: Path, scratch: Path) -> str:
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
    said = log.read_text("utf-8", "replace")
    if done.returncode != 0:
        sys.exit(f"{job['agent']} ended with {done.returncode}:\n{said}")
    return said


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(enter_namespaces())
    json.dump(run_session(json.load(sys.stdin), Path(sys.argv[1])), sys.stdout)
