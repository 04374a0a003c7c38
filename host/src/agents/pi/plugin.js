function tell(session, message) {
  if (session.hasUI) session.ui.notify(message, "warning");
  else console.error(message);
}

async function call(event, session, fields) {
  const common = { session_id: session.sessionManager.getSessionId(), cwd: session.cwd, headless: !session.hasUI };
  const answer = await callWasmhook(event, { ...common, ...fields });
  if (answer.systemMessage) tell(session, answer.systemMessage);
  return answer;
}

function toolFields({ toolName, toolCallId, input }) {
  return { tool_name: toolName, tool_use_id: toolCallId, tool_input: input };
}

export default function (pi) {
  const contextForPrompt = [];
  let hasStoppedSincePrompt = false;

  pi.on("tool_call", async (event, session) => {
    const { decision, reason, input } = await call("PreToolUse", session, toolFields(event));
    const isDeclined = decision === "ask" && !(await session.ui.confirm("wasmhook", reason));
    if (decision === "deny" || isDeclined) return { block: true, reason };
    if (!input) return;
    // Pi keeps its own reference to this object.
    for (const key of Object.keys(event.input)) delete event.input[key];
    Object.assign(event.input, input);
  });

  pi.on("tool_result", async (event, session) => {
    const fields = { ...toolFields(event), tool_response: { content: event.content } };
    const { output, context } = await call("PostToolUse", session, fields);
    if (!output && !context) return;
    const content = [...(output ?? event).content];
    if (context) content.push({ type: "text", text: context });
    // The structured result is a second copy of any text that has been hidden.
    return output ? { content } : { content, structuredContent: event.structuredContent };
  });

  pi.on("session_start", async (event, session) => {
    contextForPrompt.push((await call("SessionStart", session, { source: event.reason })).context);
  });

  pi.on("input", async (event, session) => {
    hasStoppedSincePrompt = false;
    const { decision, reason, context } = await call("UserPromptSubmit", session, { prompt: event.text });
    if (decision === "deny") {
      tell(session, reason);
      return { action: "handled" };
    }
    contextForPrompt.push(context);
  });

  pi.on("before_agent_start", () => {
    const content = contextForPrompt.splice(0).filter(Boolean).join("\n\n");
    if (content) return { message: { customType: "wasmhook", content, display: false } };
  });

  pi.on("agent_before_settle", async (event, session) => {
    if (event.outcome !== "completed") return;
    const { decision, reason } = await call("Stop", session, { stop_hook_active: hasStoppedSincePrompt });
    hasStoppedSincePrompt = true;
    if (decision !== "deny") return;
    const message = { type: "custom_message", customType: "wasmhook", content: reason, display: true };
    return { continue: true, entries: [...event.entries, message] };
  });

  pi.on("session_shutdown", async (event, session) => {
    await call("SessionEnd", session, { reason: event.reason });
  });
}
