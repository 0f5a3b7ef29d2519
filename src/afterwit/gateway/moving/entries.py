"""A host's entry for a server in afterwit's words, and back."""

from __future__ import annotations

from typing import Any

# The hosts' keys, and ours for them.
KEYS = {
    **{key: key for key in ("command", "args", "env", "cwd", "url", "headers")},
    "environment": "env",
    "http_headers": "headers",
    "httpUrl": "url",
    "serverUrl": "url",
}


def translated(written: dict[str, Any]) -> dict[str, Any]:
    entry = {KEYS[key]: value for key, value in written.items() if key in KEYS and value}
    if isinstance(entry.get("command"), list):  # OpenCode's way.
        entry["command"], *arguments = entry["command"]
        if arguments:
            entry["args"] = arguments
    return entry


def with_edits(written: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """Return a host's entry with the values that afterwit's entry has now."""
    then = translated(written)
    edited = dict(written)
    has_one_list = isinstance(written.get("command"), list)
    hosts_keys = {"env": "environment"} if has_one_list else {}
    hosts_keys |= {KEYS[key]: key for key in written if key in KEYS}
    for key in dict.fromkeys(KEYS.values()):
        value = now.get(key) or None
        was_added_by_moving = key == "cwd" and value == "${workspaceFolder}"
        if value == then.get(key) or was_added_by_moving:
            continue
        if has_one_list and key in ("command", "args"):
            edited["command"] = [now.get("command"), *now.get("args", [])]
        elif value:
            edited[hosts_keys.get(key, key)] = value
        else:
            del edited[hosts_keys[key]]
    return edited
