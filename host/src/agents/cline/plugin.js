import { writeSync } from "node:fs";

// What `setup` was given. Cline also sets up a copy that has no session and no folder.
let host = {};

// Cline gives a plugin no way to show a message, and swallows its console.
function tell(message) {
  try {
    writeSync(2, `${message}\n`);
  } catch {
    // A plugin that throws lets the call go ahead.
  }
}

async function call(event, fields) {
  const common = { session_id: host.session?.sessionId, cwd: host.cwd ?? process.cwd() };
  const answer = await callWasmhook(event, { ...common, ...fields });
  if (answer.systemMessage) tell(answer.systemMessage);
  return answer;
}

// A key that is there replaces what the next plugin sees, even if its value is undefined.
function withoutBlanks(changes) {
  return Object.fromEntries(Object.entries(changes).filter(([, value]) => value));
}

function toolFields({ toolCall, input }) {
  return { tool_name: toolCall.toolName, tool_use_id: toolCall.toolCallId, tool_input: input };
}

async function beforeTool(event) {
  const { decision, reason, input, context } = await call("PreToolUse", toolFields(event));
  return decision === "deny" ? { skip: true, reason } : withoutBlanks({ input, appendContext: context });
}

async function afterTool(event) {
  // Cline also reports here the calls that never ran.
  if (event.result.isError) return;
  const { output, context } = await call("PostToolUse", { ...toolFields(event), tool_response: event.result.output });
  return withoutBlanks({ result: output && { ...event.result, output }, appendContext: context });
}

function typedText(message) {
  const content = message?.content ?? "";
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : content;
  return text.replace(/<\/?user_input[^>]*>/g, "");
}

async function beforeRun({ snapshot }) {
  if (snapshot.parentAgentId) return;
  const prompts = snapshot.messages.filter((message) => message.role === "user");
  // Side by side, since the two share one time limit.
  const [start, answer] = await Promise.all([
    prompts.length > 1 ? {} : call("SessionStart", { source: "startup" }),
    call("UserPromptSubmit", { prompt: typedText(prompts.at(-1)) }),
  ]);
  if (answer.decision === "deny") {
    tell(answer.reason);
    return { stop: true, reason: answer.reason };
  }
  return withoutBlanks({ appendContext: [start.context, answer.context].filter(Boolean).join("\n\n") });
}

async function afterRun({ snapshot, result }) {
  if (!snapshot.parentAgentId && result.status === "completed") await call("Stop", {});
}

export default {
  name: SETUP.name,
  manifest: { capabilities: ["hooks"] },
  // Cline drops a plugin whose setup is slow, so this starts nothing.
  setup(_api, context) {
    host = context;
  },
  hooks: { beforeTool, afterTool, beforeRun, afterRun },
};
