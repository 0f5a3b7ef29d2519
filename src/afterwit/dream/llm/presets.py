"""Asking the user's own agent programs.

Each runs headless and with no tools, so that nothing in a task can act on the machine.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from afterwit.dream.llm.program import Scratch
from afterwit.dream.llm.reply import Reply
from afterwit.history import transcript_files

_DENY_EVERY_TOOL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_CODEX_FEATURES_KEPT = ("system_proxy_fallback",)
# Codex takes these tools from its description of the model, whatever the settings say.
_CODEX_MODEL_WITHOUT_TOOLS: dict[str, object] = {
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
    "tool_mode": None,
    "multi_agent_version": None,
}


def _claude(scratch: Scratch, model_option: list[str], instructions: str, question: str) -> Reply:
    command = ["claude", "-p"]
    command += ["--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"]
    command += ["--system-prompt-file", scratch.write("instructions.md", instructions)]
    command += [*model_option, "--output-format", "json"]
    done = scratch.run(command, question)
    result: Any = next((event for event in _json_objects(done.output) if "result" in event), {})
    usage = result.get("usage", {})
    # That is input, cached input and output.
    tokens = sum(count for name, count in usage.items() if name.endswith("put_tokens"))
    if done.status or result.get("is_error") or not result:
        raise done.failure(result.get("result", ""), was_free=bool(result) and not tokens)
    return Reply(result["result"], tokens)


def _codex(scratch: Scratch, model_option: list[str], instructions: str, question: str) -> Reply:
    command = ["codex", "exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"]
    for setting in _codex_settings(scratch, instructions):
        command += ["-c", setting]
    command += [f"--disable={name}" for name in _codex_features_to_disable(scratch)]
    command += [*model_option, "--json"]
    done = scratch.run(command, question)
    events = _json_objects(done.output)
    items = [event.get("item", {}) for event in events]
    texts = [item["text"] for item in items if item.get("type") == "agent_message"]
    if done.status or not texts:
        errors = [event["error"] for event in events if event["type"] == "turn.failed"]
        raise done.failure(" ".join(error["message"] for error in errors))
    usages = [event["usage"] for event in events if "usage" in event]
    return Reply(texts[-1], sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages))


def _codex_settings(scratch: Scratch, instructions: str) -> list[str]:
    """Return the settings that give Codex the instructions, and take its tools away."""
    catalog = json.loads(_codex_output(scratch, "debug", "models"))
    for model in catalog["models"]:
        model.update(_CODEX_MODEL_WITHOUT_TOOLS)
    catalog_file = scratch.write("models.json", json.dumps(catalog))
    instructions_file = scratch.write("instructions.md", instructions)
    servers = json.loads(_codex_output(scratch, "mcp", "list", "--json"))
    disabled = ",".join(json.dumps(server["name"]) + "={enabled=false}" for server in servers)
    return [
        f"model_catalog_json={json.dumps(catalog_file)}",
        f"model_instructions_file={json.dumps(instructions_file)}",
        "mcp_servers={" + disabled + "}",
        "web_search=disabled",
        "approval_policy=never",
        "notify=[]",
        "project_doc_max_bytes=0",
        "skills.include_instructions=false",
        "tools.experimental_request_user_input.enabled=false",
    ]


def _codex_features_to_disable(scratch: Scratch) -> list[str]:
    names = []
    for line in _codex_output(scratch, "features", "list").splitlines():
        columns = line.split()
        is_enabled = columns[-1:] == ["true"] and "removed" not in columns
        if is_enabled and columns[0] not in _CODEX_FEATURES_KEPT:
            names.append(columns[0])
    return names


def _codex_output(scratch: Scratch, *arguments: str) -> str:
    """Run a Codex command that asks no model, and return its output."""
    done = scratch.run(["codex", *arguments])
    if done.status:
        raise done.failure(was_free=True)
    return done.output


def _gemini(scratch: Scratch, model_option: list[str], instructions: str, question: str) -> Reply:
    session = str(uuid.uuid4())
    command = ["gemini", "--policy", scratch.write("deny.toml", _DENY_EVERY_TOOL)]
    command += ["--allowed-mcp-server-names", "none", "-e", "none", "--skip-trust"]
    command += ["--session-id", session, *model_option, "-o", "json"]
    variables = {"GEMINI_SYSTEM_MD": scratch.write("instructions.md", instructions)}
    try:
        done = scratch.run(command, question, variables)
    finally:
        # Gemini has no way to run without saving a chat.
        for host, chat in transcript_files.in_files(session):
            if host == "gemini":
                chat.unlink()
    result: Any = next(iter(_json_objects(done.output)), {})
    if done.status or "response" not in result:
        raise done.failure(result.get("error", {}).get("message", ""))
    models = result["stats"]["models"].values()
    return Reply(result["response"], sum(model["tokens"]["total"] for model in models))


def _opencode(scratch: Scratch, model_option: list[str], instructions: str, question: str) -> Reply:
    deny_all = {"*": "deny"}
    agent = {"mode": "primary", "prompt": instructions, "permission": deny_all}
    config = {"share": "disabled", "snapshot": False, "agent": {"afterwit-dream": agent}}
    scratch.write("opencode.json", json.dumps(config))
    variables = {
        "OPENCODE_PERMISSION": json.dumps(deny_all),
        "OPENCODE_DB": ":memory:",
        "OPENCODE_AUTO_SHARE": "0",
    }
    options = ["--pure", "--agent", "afterwit-dream", "--title", "dream", "--format", "json"]
    done = scratch.run(["opencode", "run", *options, *model_option], question, variables)
    events = _json_objects(done.output)
    texts = [event["part"]["text"] for event in events if event["type"] == "text"]
    if done.status or not texts:
        errors = [event["error"] for event in events if event["type"] == "error"]
        raise done.failure(" ".join(error.get("data", {}).get("message", "") for error in errors))
    steps = [event["part"] for event in events if event["type"] == "step_finish"]
    return Reply("".join(texts), sum(step["tokens"].get("total", 0) for step in steps))


def _json_objects(output: str) -> list[Any]:
    """Return the objects in a program's output, be that one JSON value or one a line."""
    try:
        values = json.loads(output)
    except ValueError:
        values = []
        for line in output.split("\n"):
            with suppress(ValueError):
                values.append(json.loads(line))
    if not isinstance(values, list):
        values = [values]
    return [value for value in values if isinstance(value, dict)]


PRESETS: dict[str, Callable[[Scratch, list[str], str, str], Reply]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}
