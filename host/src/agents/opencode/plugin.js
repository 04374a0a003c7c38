// `opencode run` shows no toast, and ends without waiting for a plugin to send it back to work.
const headless = process.argv.includes("run");

async function server({ client, directory }) {
  const sessionStarts = new Map();
  const subagents = new Set();
  const stoppedSincePrompt = new Set();

  async function call(event, session, fields) {
    const answer = await callWasmhook(event, { session_id: session, cwd: directory, headless, ...fields });
    if (answer.systemMessage) tell(answer.systemMessage);
    return answer;
  }

  function tell(message) {
    if (headless) console.error(message);
    else client.tui.showToast({ body: { message, variant: "warning", duration: 20000 } }).catch(() => {});
  }

  async function beforeTool({ tool, sessionID, callID }, { args }) {
    const answer = await call("PreToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args });
    if (answer.decision === "deny") throw new Error(answer.reason);
    if (!answer.input) return;
    // OpenCode keeps its own reference to this object.
    for (const key of Object.keys(args)) delete args[key];
    Object.assign(args, answer.input);
  }

  // An MCP tool has `content`, and any other has `output`.
  async function afterTool({ tool, sessionID, callID, args }, result = {}) {
    const answer = await call("PostToolUse", sessionID, {
      tool_name: tool,
      tool_use_id: callID,
      tool_input: args,
      tool_response: { output: result.output, content: result.content },
    });
    Object.assign(result, answer.output);
    if (!answer.context) return;
    if (result.content) result.content.push({ type: "text", text: answer.context });
    else result.output += `\n\n${answer.context}`;
  }

  async function beforePrompt({ sessionID }, { message, parts }) {
    const start = await sessionStarts.get(sessionID);
    sessionStarts.delete(sessionID);
    const isOurs = parts.every((part) => part.metadata?.wasmhook);
    if (subagents.has(sessionID) || isOurs) return;

    stoppedSincePrompt.delete(sessionID);
    const answer = await call("UserPromptSubmit", sessionID, { prompt: parts.filter((part) => !part.synthetic) });
    if (answer.decision === "deny") {
      tell(answer.reason);
      throw new Error(answer.reason);
    }
    for (const text of [start?.context, answer.context].filter(Boolean)) {
      const id = `${parts.at(-1).id}w`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }
  }

  async function atStop(session) {
    const isRepeat = stoppedSincePrompt.has(session);
    stoppedSincePrompt.add(session);
    const answer = await call("Stop", session, { stop_hook_active: isRepeat });
    if (answer.decision !== "deny") return;
    const parts = [{ type: "text", text: answer.reason, metadata: { wasmhook: true } }];
    await client.session.promptAsync({ path: { id: session }, body: { parts } });
  }

  async function onEvent({ event: { type, properties } }) {
    if (type === "session.created") {
      const { id, parentID } = properties.info;
      if (parentID) subagents.add(id);
      else sessionStarts.set(id, call("SessionStart", id, { source: "startup" }));
    } else if (type === "session.idle" && !subagents.has(properties.sessionID)) {
      await atStop(properties.sessionID);
    }
  }

  return {
    "tool.execute.before": beforeTool,
    "tool.execute.after": afterTool,
    "chat.message": beforePrompt,
    event: onEvent,
  };
}

export default { id: SETUP.name, server };
