"""The user's own agent programs, headless and with no tools, so that nothing in a task can act on the machine."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from afterwit.dream.llm.program import Scratch
from afterwit.dream.llm.reply import Reply
from afterwit.provenance import transcript_files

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


def _claude(scratch: Scratch, model: list[str], instructions: str, question: str) -> Reply:
    isolation = ["--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"]
    prompt = ["--system-prompt-file", scratch.file("instructions.md", instructions)]
    done = scratch.run(
        ["claude", "-p", *isolation, *prompt, *model, "--output-format", "json"], question
    )
    result: Any = next((each for each in _objects(done.output) if "result" in each), {})
    tokens = sum(
        count for name, count in result.get("usage", {}).items() if name.endswith("put_tokens")
    )
    if done.status or result.get("is_error") or not result:
        raise done.failure(result.get("result", ""), was_free=bool(result) and not tokens)
    return Reply(result["result"], tokens)


def _codex(scratch: Scratch, model: list[str], instructions: str, question: str) -> Reply:
    def listed(*arguments: str) -> str:
        done = scratch.run(["codex", *arguments])
        if done.status:
            raise done.failure(was_free=True)
        return done.output

    catalog = json.loads(listed("debug", "models"))
    for described in catalog["models"]:
        described.update(_CODEX_MODEL_WITHOUT_TOOLS)
    servers = (json.dumps(server["name"]) for server in json.loads(listed("mcp", "list", "--json")))
    features = (line.split() for line in listed("features", "list").splitlines())
    enabled = [words[0] for words in features if words[-1:] == ["true"] and "removed" not in words]
    settings = [
        f"model_catalog_json={json.dumps(scratch.file('models.json', json.dumps(catalog)))}",
        f"model_instructions_file={json.dumps(scratch.file('instructions.md', instructions))}",
        "mcp_servers={" + ",".join(f"{name}={{enabled=false}}" for name in servers) + "}",
        "web_search=disabled",
        "approval_policy=never",
        "notify=[]",
        "project_doc_max_bytes=0",
        "skills.include_instructions=false",
        "tools.experimental_request_user_input.enabled=false",
    ]
    options = [word for setting in settings for word in ("-c", setting)]
    options += (f"--disable={name}" for name in enabled if name not in _CODEX_FEATURES_KEPT)
    isolation = ["--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"]
    done = scratch.run(["codex", "exec", *isolation, *options, *model, "--json"], question)
    events = [*_objects(done.output)]
    texts = [
        each["item"]["text"]
        for each in events
        if each.get("item", {}).get("type") == "agent_message"
    ]
    if done.status or not texts:
        raise done.failure(
            " ".join(each["error"]["message"] for each in events if each["type"] == "turn.failed")
        )
    usages = [each["usage"] for each in events if "usage" in each]
    return Reply(texts[-1], sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages))


def _gemini(scratch: Scratch, model: list[str], instructions: str, question: str) -> Reply:
    session = str(uuid.uuid4())
    policy = ["--policy", scratch.file("deny.toml", _DENY_EVERY_TOOL)]
    isolation = [
        *policy,
        "--allowed-mcp-server-names",
        "none",
        "-e",
        "none",
        "--skip-trust",
        "--session-id",
        session,
    ]
    variables = {"GEMINI_SYSTEM_MD": scratch.file("instructions.md", instructions)}
    try:
        done = scratch.run(["gemini", *isolation, *model, "-o", "json"], question, variables)
    finally:
        for host, chat in transcript_files.in_files(
            session
        ):  # It has no way to run without saving one.
            if host == "gemini":
                chat.unlink()
    result: Any = next(_objects(done.output), {})
    if done.status or "response" not in result:
        raise done.failure(result.get("error", {}).get("message", ""))
    return Reply(
        result["response"],
        sum(each["tokens"]["total"] for each in result["stats"]["models"].values()),
    )


def _opencode(scratch: Scratch, model: list[str], instructions: str, question: str) -> Reply:
    denial = {"*": "deny"}
    agent = {"mode": "primary", "prompt": instructions, "permission": denial}
    config = {"share": "disabled", "snapshot": False, "agent": {"afterwit-dream": agent}}
    scratch.file("opencode.json", json.dumps(config))
    variables = {
        "OPENCODE_PERMISSION": json.dumps(denial),
        "OPENCODE_DB": ":memory:",
        "OPENCODE_AUTO_SHARE": "0",
    }
    options = ["--pure", "--agent", "afterwit-dream", "--title", "dream", "--format", "json"]
    done = scratch.run(["opencode", "run", *options, *model], question, variables)
    events = [*_objects(done.output)]
    texts = [each["part"]["text"] for each in events if each["type"] == "text"]
    if done.status or not texts:
        errors = (
            each["error"].get("data", {}).get("message", "")
            for each in events
            if each["type"] == "error"
        )
        raise done.failure(" ".join(errors))
    steps = (each["part"]["tokens"] for each in events if each["type"] == "step_finish")
    return Reply("".join(texts), sum(tokens.get("total", 0) for tokens in steps))


def _objects(output: str) -> Iterator[Any]:
    """The objects in a program's output, be that one JSON value or one a line."""
    try:
        whole = json.loads(output)
    except ValueError:
        whole = []
        for line in output.split("\n"):
            with suppress(ValueError):
                whole.append(json.loads(line))
    return (
        each for each in (whole if isinstance(whole, list) else [whole]) if isinstance(each, dict)
    )


PRESETS: dict[str, Callable[[Scratch, list[str], str, str], Reply]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}
