// Written by `afterwit setup`, and removed by `afterwit setup --remove`.
import { spawnSync } from "node:child_process";

export const Afterwit = async ({ client, directory }) => {
  const subagents = new Map(); // Each with its parent, of whose turn its work is a part.

  // A list of notes to review has to stay up while the user types its codes.
  const toast = (message) => {
    const duration = message.includes("\n") ? 60000 : 4000 + 40 * message.length;
    client?.tui?.showToast({ body: { message, variant: "info", duration } }).catch(() => {});
  };

  // Synchronous, since `opencode run` exits without awaiting an event handler.
  const hook = (hook_event_name, session_id, more) => {
    if (subagents.has(session_id)) return;
    const input = JSON.stringify({ hook_event_name, session_id, cwd: directory, ...more });
    const { stdout } = spawnSync("afterwit-hook", ["opencode"], { input, encoding: "utf8", timeout: 10000, windowsHide: true });
    try {
      const { systemMessage: message, hookSpecificOutput } = JSON.parse(stdout);
      if (message) toast(message);
      return hookSpecificOutput.additionalContext;
    } catch {}
  };

  // A subagent's event goes under its parent's name.
  const ofAnyAgent = (name, id, more) =>
    subagents.has(id) ? hook(name, subagents.get(id), { ...more, agent_id: id }) : hook(name, id, more);

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info?.parentID) subagents.set(properties.sessionID, properties.info.parentID);
      if (type === "session.compacted") hook("SessionStart", properties.sessionID, { source: "compact" });
      if (type === "session.idle") hook("Stop", properties.sessionID);
      if (type === "session.idle" && subagents.has(properties.sessionID)) hook("SubagentStop", subagents.get(properties.sessionID));
    },
    "chat.message": async (_, { message: { id: messageID, sessionID }, parts }) => {
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n");
      const text = ofAnyAgent(subagents.has(sessionID) ? "SubagentStart" : "UserPromptSubmit", sessionID, { prompt });
      if (text && parts.length) {
        parts.push({ id: `${parts.at(-1).id}z`, messageID, sessionID, type: "text", text, synthetic: true });
      }
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!["read", "edit", "multiedit", "write", "patch", "apply_patch", "bash"].includes(tool)) return;
      const text = ofAnyAgent("PostToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (text) result.output += `\n\n${text}`;
    },
  };
};
