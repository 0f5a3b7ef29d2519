"""Sessions from before set-up, which no hook has seen."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing

import pytest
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


@pytest.mark.parametrize("lay", [claude, codex, gemini, older_gemini, opencode, cursor])
def test_each_hosts_are_found_for_their_own_project_alone(aw, lay):
    lay(aw.home, aw.project)
    write(aw.home / ".local/share/devin/cli/sessions.db", "No database")
    write(aw.home / ".codex/sessions/rollout-broken-file.jsonl", "[")
    other = aw.repository("other")
    assert (aw("extract", "--all", cwd=other), aw("dream", "--task", cwd=other)) == ([], {})
    assert SAID in str(aw("dream", "--task")["messages"])
    (entry,) = aw("extract", "--latest")
    assert (entry["content"], aw("verify", entry["id"])["verdict"]) == (LESSON, "verified")


def test_an_older_gemini_chat_can_be_named(aw):
    older_gemini(aw.root, aw.project)
    (file,) = aw.root.glob(".gemini/**/*.json")
    assert aw("extract", "--transcript", file)[0]["source_session"] == "gemini/abcdef12-3"


@pytest.mark.parametrize(
    ("place", "counts"), [("src", True), (".claude/worktrees/gone", True), ("vendor/gone", False)]
)
def test_a_subfolder_and_a_deleted_worktree_are_the_projects_and_another_deleted_folder_is_not(
    aw, place, counts
):
    (aw.project / "src").mkdir()
    claude(aw.home, aw.project / place)
    assert aw.texts("extract", "--all") == ([LESSON] if counts else [])


def test_a_dream_with_no_model_proposes_their_plain_lessons(aw):
    codex(aw.home, aw.project)
    aw("dream", cwd=aw.home)
    assert aw.texts("list", "--status", "proposed") == [LESSON]
