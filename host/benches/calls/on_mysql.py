"""completion-guard's job as a plain Python hook on MariaDB, for the benchmark to compare with."""

import json
import os
import sys

import pymysql
from dotenv import load_dotenv

load_dotenv(".wasmhook/.env")
call = json.load(sys.stdin)
task = call["tool_input"]
if call["tool_name"] == "mcp__mcp-tasks__tasks_status" and task["status"].lower() == "completed":
    connection = pymysql.connect(
        host="127.0.0.1",
        port=int(sys.argv[1]),
        database=sys.argv[2],
        user="hooks",
        password=os.environb[b"DB_PASSWORD"],
        ssl_disabled=True,
    )
    with connection, connection.cursor() as cursor:
        cursor.execute("SELECT COUNT(*) FROM task_results WHERE task_id = %s", (task["id"],))
        if cursor.fetchone() == (0,):
            print(f"Task {task['id']} has no result.", file=sys.stderr)
            sys.exit(2)
