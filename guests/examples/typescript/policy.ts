import { db, deny, pass, policy } from "./sdk/wasmhook.ts";

export default policy({
  settings: { tool: "mcp__mcp-tasks__tasks_status" },

  describe(setup, settings) {
    setup.on("PreToolUse", settings.tool);
    setup.needsTable("task_results");
  },

  evaluate(event) {
    const status = event.field("/status");
    const id = event.field("/id");
    if (typeof status !== "string" || status.toLowerCase() !== "completed") return pass();
    if (id === null || id === 0 || id === "") return pass();
    if (typeof id === "object" || !/^-?\d{1,18}$/.test(String(id))) return deny("The task id is not a whole number.");
    const task = typeof id === "string" ? BigInt(id) : id;
    if (db.value("SELECT COUNT(*) FROM task_results WHERE task_id = ?", [task])) return pass();
    return deny(`Task ${id} has no result. Call tasks_result(id=${id}, …) first.`);
  },
});
