"""Laying a session where each host would keep it."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing

from sandbox import FIXTURES, write

LESSON = "This project uses tabs."
SAID = f"Remember that {LESSON[0].lower()}{LESSON[1:]}"


def sample(name, folder):
    return (FIXTURES / "transcripts" / name).read_text().replace("/home/user/project", str(folder))


def slug(folder):
    return re.sub("[^A-Za-z0-9]", "-", str(folder))


def claude(home, folder):
    write(home / f".claude/projects/{slug(folder)}/old.jsonl", sample("claude.jsonl", folder))


def codex(home, folder):
    name = "rollout-2026-12-31T21-05-17-01a2cdeb-dec0-79a3-a6bd-b60dc4be55fa.jsonl"
    write(home / ".codex/sessions/2026/12/31" / name, sample("codex.jsonl", folder))


def gemini(home, folder):
    write(home / ".gemini/tmp/shop/.project_root", str(folder))
    write(
        home / ".gemini/tmp/shop/chats/session-2026-12-31T21-05-3d0f2d33.jsonl",
        sample("gemini.jsonl", folder),
    )


def older_gemini(home, folder):
    digest = hashlib.sha256(str(folder).encode()).hexdigest()
    chat = {
        "sessionId": "abcdef12-3",
        "projectHash": digest,
        "messages": [{"id": "m", "type": "user", "content": SAID}],
    }
    write(
        home / f".gemini/tmp/{digest}/chats/session-2025-10-01T10-00-abcdef12.json",
        json.dumps(chat, indent=2),
    )


def opencode(home, folder):
    with closing(
        sqlite3.connect(write(home / ".local/share/opencode/opencode.db", ""))
    ) as database:
        database.executescript(sample("opencode.sql", folder))


def cursor(home, folder):
    row = {"role": "user", "message": {"content": f"<user_query>{SAID}</user_query>"}}
    write(
        home / f".cursor/projects/{slug(folder)[1:]}/agent-transcripts/old/old.jsonl",
        json.dumps(row),
    )


def used(tool, result="Done.", failed=False, **arguments):
    """A step for `past_session`: a call of a tool, and its result."""
    return {"name": tool, "input": arguments, "content": result, "is_error": failed}


def past_session(aw, session, *steps, day=1, folder=None):
    """Write a session of Claude Code's. Texts are the user's and the agent's by turns."""
    folder = folder or aw.project
    messages = []
    is_the_users = True
    for step in steps:
        call = f"c{len(messages)}"
        if isinstance(step, str):
            messages.append(("user" if is_the_users else "assistant", step))
            is_the_users = not is_the_users
        else:
            messages.append(("assistant", [{"type": "tool_use", "id": call, **step}]))
            messages.append(("user", [{"type": "tool_result", "tool_use_id": call, **step}]))
    rows = (
        {
            "type": role,
            "uuid": f"r{at}",
            "cwd": str(folder),
            "gitBranch": "topic",
            "timestamp": f"2026-03-{day:02}T12:{at // 60:02}:{at % 60:02}Z",
            "message": {"content": content},
        }
        for at, (role, content) in enumerate(messages)
    )
    file = aw.home / f".claude/projects/{slug(folder)}/{session}.jsonl"
    return write(file, "".join(f"{json.dumps(row)}\n" for row in rows))
