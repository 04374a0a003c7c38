import datetime

import example
import outward
from wasmhook import Denied, _policy, audit, db, files, git, passed, policy, state

_policy.registered.clear()


def describe(setup, settings):
    example.describe(setup, settings)
    setup.on("PreToolUse", "Bash")


@policy(example.Settings, describe)
def evaluate(event, settings):
    if event.shell_command == "nothing":
        return None
    if event.shell_command == "throw":
        raise ValueError("boom")
    if event.shell_command == "overflow":
        db.value("SELECT ?", 2**63)
    if (event.shell_command or "").startswith("outward"):
        return outward.evaluate(event)
    if event.shell_command != "services":
        return example.evaluate(event, settings)
    sql = "SELECT ? AS big, ? AS none, ? AS `real`, ? AS text, ? AS zero"
    row = db.query(sql, 2**63 - 1, None, 1.5, "é", 0)[0]
    state.set("project", "k", "v", datetime.timedelta(hours=1))
    seen = [row | {"big": str(row["big"])}, files.read_text("é.txt"), files.exists("x")]
    seen += [git.find().branch, state.add("session", "n"), state.get("project", "k")]
    seen += [state.get("session", "k"), str(datetime.datetime.strptime("26", "%y").year)]
    try:
        db.execute("DROP TABLE task_results")
    except Denied:
        audit.emit("shown", [*seen, "denied"])
    return passed()
