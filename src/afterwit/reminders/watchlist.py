"""The files of which an agent has yet to be told something, and what it has been told.

A prompt's hook draws the list up, so that a tool's hook nearly always needs only its first line.
This module is all that such a hook loads, and so it does without pathlib and typing.
"""

from __future__ import annotations

import json
import os
import re
import zlib

from afterwit.config.home import home_folder
from afterwit.transcripts import tool_files


class Watchlist:
    """The list of one session, or of one of its subagents."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.names: set[str] = set()  # As `tool_files.names_of` gives them.
        self.leads: dict[str, list[list[object]]] = {}  # By name: what bears on the prompts so far.
        self.told: set[str] = set()  # The ids of entries, and the names of sessions and commits.
        self.notes_stamp = ""  # The state of the notes files when their names were added.
        self.has_commits = False  # Whether the names from commits have been added.

    @classmethod
    def load(cls, file: str, root: str) -> Watchlist:
        """Return the saved list, or else an empty one."""
        watchlist = cls(root)
        try:
            with open(file, "rb") as lines:  # noqa: PTH123
                (saved_root, names), rest = map(json.loads, lines)
            leads, told, notes_stamp, has_commits = rest
        except (FileNotFoundError, ValueError, TypeError):
            return watchlist
        watchlist.told = set(told)
        if saved_root == root:
            watchlist.names = set(names)
            watchlist.leads = leads
            watchlist.notes_stamp = notes_stamp
            watchlist.has_commits = has_commits
        return watchlist

    def as_text(self) -> str:
        first = [self.root, sorted(self.names)]
        rest = [self.leads, sorted(self.told), self.notes_stamp, self.has_commits]
        return f"{json.dumps(first)}\n{json.dumps(rest)}\n"


def file_of(home: str, session_id: str, subagent: str = "") -> str:
    listener = f"{session_id} {subagent}"
    name = re.sub("[^A-Za-z0-9]", "", listener)[:80]
    checksum = zlib.crc32(ascii(listener).encode())
    return os.sep.join([home, "sessions", f"{name}-{checksum:x}.watch"])  # noqa: PTH118


def watched(root: str, names: set[str], folder: str, given: list[str]) -> list[str]:
    """Return those of a call's files that go by one of these names, as paths from `root`."""
    last_parts = {name.rpartition("/")[2] for name in names}
    likely = (name for name in given if re.split(r"[/\\]", name)[-1] in last_parts)
    paths = dict.fromkeys(tool_files.inside(root, folder, name) for name in likely)
    return [path for path in paths if path and not names.isdisjoint(tool_files.names_of(path))]


def is_of_no_interest(payload: dict[str, object]) -> bool:
    """Return whether a payload is of a tool's call about which there is surely nothing to say."""
    if "tool_input" not in payload or payload.get("tool_name") == tool_files.MOVING_TOOL:
        return False
    given = tool_files.named(payload["tool_input"])
    if not given:
        return True
    session_id = str(payload.get("session_id") or "")
    file = file_of(home_folder(), session_id, str(payload.get("agent_id") or ""))
    try:
        with open(file, "rb") as lines:  # noqa: PTH123
            root, names = json.loads(lines.readline())
    except (OSError, ValueError, TypeError):
        return False
    return not watched(root, set(names), str(payload.get("cwd") or root), given)
