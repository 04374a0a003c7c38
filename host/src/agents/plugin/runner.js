import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = resolve(fileURLToPath(import.meta.url), "../../..");
// An agent that gave up on the entry before we do would go ahead in silence.
const MARGIN_MS = 300;

/** Gives wasmhook's answer to one event. It never throws. */
async function callWasmhook(event, payload) {
  const entry = SETUP.entries[event];
  try {
    const printed = await runEntry(entry, { plugin: SETUP.agent, hook_event_name: event, ...payload });
    return JSON.parse(printed || "{}");
  } catch (error) {
    const reason = `wasmhook could not check this call: ${error.message}`;
    const refuses = event === "PreToolUse" && (entry.failClosed || error.exitCode === 2);
    return refuses ? { decision: "deny", reason, systemMessage: reason } : { systemMessage: reason };
  }
}

function runEntry(entry, payload) {
  const options = {
    cwd: payload.cwd,
    env: { ...process.env, WASMHOOK_PLUGIN_ROOT: ROOT },
    timeout: entry.timeout * 1000 - MARGIN_MS,
    killSignal: "SIGKILL",
    maxBuffer: 64 * 1024 * 1024,
  };
  return new Promise((succeed, fail) => {
    const child = execFile("/bin/sh", ["-c", entry.command], options, (error, stdout, stderr) => {
      if (!error) return succeed(stdout);
      const cause = error.killed ? "it timed out" : `it ended with ${error.signal ?? error.code}`;
      fail(Object.assign(new Error(stderr.trim() || cause), { exitCode: error.code }));
    });
    // An entry that finds no binary ends without reading.
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}
