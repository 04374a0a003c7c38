import example from "./example.ts";
import { outward } from "./outward.ts";
import { audit, Denied, db, files, git, pass, policy, state } from "./sdk/wasmhook.ts";

export default policy({
  settings: example.settings,
  describe(setup, settings) {
    example.describe(setup, settings);
    setup.on("PreToolUse", "Bash");
  },
  evaluate(event, settings) {
    if (event.shellCommand === "throw") throw new Error("boom");
    if (event.shellCommand === "nothing") return undefined;
    if (event.shellCommand === "overflow") db.value("SELECT ?", [2n ** 63n]);
    if (event.shellCommand?.startsWith("outward")) return outward(event);
    if (event.shellCommand !== "services") return example.evaluate(event, settings);
    const sql = "SELECT ? AS big, ? AS none, ? AS `real`, ? AS text, ? AS zero";
    const row = db.query(sql, [2n ** 63n - 1n, null, 1.5, "é", 0])[0];
    state.set("project", "k", "v", 3_600_000);
    const seen = [{ ...row, big: String(row.big) }, files.readText("é.txt"), files.exists("x"), git.find().branch];
    seen.push(state.add("session", "n"), state.get("project", "k"), state.get("session", "k"));
    seen.push(/^\d+/.exec(new Date("2026-06-01").toISOString())[0]);
    try {
      db.execute("DROP TABLE task_results");
    } catch (error) {
      audit.emit("shown", [...seen, error instanceof Denied ? "denied" : String(error)]);
    }
    return pass();
  },
});
