"""Runs one real client in the current folder: a job on standard input, what it saw on output."""

import json
import sys
from dataclasses import asdict

from real_agents import run_shell_calls
from real_client import ToolCall, run_client

job = json.load(sys.stdin)
env = {"PATH": job["path"], **job.get("env", {})}
if job["agent"] == "claude":
    calls = [ToolCall(name, tool_input) for name, tool_input in job["calls"]]
    run = asdict(run_client(job["executable"], ".", calls, env))
    run["results"] = [result and result["text"] for result in run["results"]]
else:
    commands = [tool_input["command"] for _, tool_input in job["calls"]]
    requests = []
    results = run_shell_calls(
        job["agent"], job["executable"], ".", commands, env, requests=requests
    )
    run = {"results": results, "requests": requests}
json.dump(run, sys.stdout)
