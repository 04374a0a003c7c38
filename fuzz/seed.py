"""Fills fuzz/corpus/ with well-formed inputs, from which the fuzzer starts."""

import json
import re
from pathlib import Path

DATA = Path("host/tests/data")
AGENT_COUNT = 12

PATCH = """*** Begin Patch
*** Add File: a
+x
*** Update File: b
*** Move to: c
@@
-x
*** Delete File: d
*** End Patch"""

HOST_FILE = """deadline = "4s"
[audit]
forward = "ops"
[databases.ops]
url = "postgres://me@db.example.com/ops?sslmode=require"
[endpoints.tracker]
url = "https://example.com/api/"
[sources.company]
git = "git@example.com:policies.git"
ref = "main"
path = "policies"
signers = ["ssh-ed25519 AAAA"]
refresh = "1h"
"""

COMMIT = "a" * 40
LOCK_FILE = f'version = 1\n[sources.company]\nref = "main"\ncommit = "{COMMIT}"\n'

JSON_SETTINGS = """{"version": 1, "hooks": {"PreToolUse": [
  {"matcher": "Bash|Edit", "hooks": [{"type": "command", "command": "./a.sh", "timeout": 5}]},
  {"type": "command", "bash": "wasmhook wrap --timeout 2s -- ./b.sh"}
]}}"""
TOML_SETTINGS = '[[hooks]]\nevent = "Stop"\ncommand = "true"\ntimeout = 5\n'

# One block, with one record: HEAD names refs/heads/main.
HEAD_RECORD = b"\x00\x23HEAD\x00\x0frefs/heads/main"
REFTABLE = b"REFT\x01" + bytes(19) + b"r\x00\x00\x38" + HEAD_RECORD + b"\x00\x00\x1c\x00\x01"


def contents(folder: Path, pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.glob(pattern)) if path.is_file()]


def encoded(*texts: str) -> list[bytes]:
    return [text.encode() for text in texts]


def agent_settings() -> list[bytes]:
    texts = encoded(JSON_SETTINGS, TOML_SETTINGS, "")
    return [bytes([agent]) + text for agent in range(AGENT_COUNT) for text in texts]


def seeds() -> dict[str, list[bytes]]:
    commands = (DATA / "commands/regression.jsonl").read_text().splitlines()
    validator_tests = Path("host/tests/it/validator.rs").read_text()
    policy_files = contents(Path("policies"), "**/*.toml")
    logs = contents(Path("fuzz/seeds"), "*.jsonl")
    return {
        "payload": contents(DATA, "payloads/*/*"),
        "patch": encoded(PATCH),
        "sql": encoded(*re.findall(r'"((?:SELECT|WITH) [^"]*)"', validator_tests)),
        "shell": encoded(*(json.loads(line)["command"] for line in commands)),
        "http_path": encoded("issues/*\nissues/7?fields=a%20b", "**\na/%2e%2e;b/c"),
        "command_line": encoded("ruff check {paths}\n", "say --message={text} {text}\n-v"),
        "redaction": encoded("abc bcd\nan abcd, and abc"),
        "git_output": encoded(
            "## main...origin/main\0 M a\0R  b\0c\0?? d/\0!! e\0",
            f"H 100644 {COMMIT} 0\ta",
            f"100644 blob {COMMIT} 12\tp.toml\0",
        ),
        "reftable": [REFTABLE],
        "snapshot": contents(Path("fuzz/seeds"), "*.snapshot"),
        "batches": logs,
        "report": logs,
        "config": policy_files + encoded(HOST_FILE, LOCK_FILE),
        "rule_pattern": encoded(
            "git push --force\ngit -C api push --force origin",
            "ls [-l -a]\nls -la src",
            "docker ** rm -f|--force\ndocker container rm --force=true web",
            "db/**/*.{sql,py}\nrm -r db/0* ~/notes; cat db/[a-c]/é.sql",
        ),
        "dotenv": encoded("export A='b c' # d\nE=\"${A:-f}\\n\"\nG\n"),
        "database_url": encoded("db:5432/ops?sslmode=require&user=a", "[::1]/a?socket=%2Ftmp"),
        "agent_settings": agent_settings(),
    }


for target, inputs in seeds().items():
    corpus = Path("fuzz/corpus", target)
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(inputs):
        (corpus / f"seed-{index}").write_bytes(seed)
