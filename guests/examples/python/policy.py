import re
from dataclasses import dataclass

from wasmhook import Event, Setup, Verdict, db, deny, passed, policy


@dataclass
class Settings:
    tool: str = "mcp__mcp-tasks__tasks_status"


def describe(setup: Setup, settings: Settings) -> None:
    setup.on("PreToolUse", settings.tool)
    setup.needs_table("task_results")


@policy(Settings, describe)
def evaluate(event: Event, settings: Settings) -> Verdict:
    status, task = event.field("/status"), event.field("/id")
    unnamed = task in (None, "", 0) and task is not False
    if not isinstance(status, str) or status.lower() != "completed" or unnamed:
        return passed()
    if isinstance(task, float) and task.is_integer():
        task = int(task)
    if not re.fullmatch(r"-?[0-9]{1,18}", str(task)):
        return deny("The task id is not a whole number.")
    if db.value("SELECT COUNT(*) FROM task_results WHERE task_id = ?", int(task)):
        return passed()
    return deny(f"Task {task} has no result. Call tasks_result(id={task}, …) first.")
