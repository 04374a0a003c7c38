"""completion-guard's job as a Python hook on PostgreSQL, for the benchmark to compare with."""

import json
import os
import sys

import psycopg
from dotenv import load_dotenv

load_dotenv(".wasmhook/.env")
call = json.load(sys.stdin)
task = call["tool_input"]
if call["tool_name"] == "mcp__mcp-tasks__tasks_status" and task["status"].lower() == "completed":
    with psycopg.connect(
        sys.argv[1], password=os.environ["DB_PASSWORD"], autocommit=True
    ) as connection:
        count = connection.execute(
            "SELECT COUNT(*) FROM task_results WHERE task_id = %s", (task["id"],)
        )
        if count.fetchone() == (0,):
            print(f"Task {task['id']} has no result.", file=sys.stderr)
            sys.exit(2)
