"""Set-up on a machine that has a past: what it finds, asks and suggests, on one screen."""

import json
import os
import re
import select
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import past_hosts
import pytest
from listed_servers import list_in, server
from past_hosts import past_session, slug
from sandbox import FIXTURES, SCRIPTS, eventually, write

from afterwit.hosts import NAMES

SETUP = ("setup", "claude", "--no-models")
HOST_FOLDERS = (
    *(".claude", ".codex", ".gemini/config", ".cursor", ".junie", ".gemini/antigravity"),
    *(f".config/{name}" for name in ("opencode", "devin", "Claude", "Code/User", "zed")),
)
CTRL_C = object()


@pytest.fixture
def agents(aw):
    """The four agent programs. Each notes that it was run, and answers as Claude Code does."""
    reply = json.dumps({"result": json.dumps({"operations": []})})
    for name in ("claude", "codex", "gemini", "opencode"):
        script = f"#!/bin/sh\ncat >> '{aw.root}/asked'\nprintf %s '{reply}'\n"
        write(aw.root / "bin" / name, script).chmod(0o755)
    aw.env["PATH"] = f"{aw.root}/bin:{aw.env['PATH']}"
    return aw.root / "asked"


def on_a_terminal(aw, arguments, *answers):
    """Run afterwit, and answer each question when it comes. Return the status and the screen."""
    keyboard, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = [SCRIPTS / "afterwit", *arguments]
    process = subprocess.Popen(command, cwd=aw.project, env=aw.env, **streams)
    os.close(terminal)
    waiting = list(answers)
    printed = b""
    with suppress(OSError):  # That is how Linux says that the program has ended.
        while select.select([keyboard], [], [], 60)[0] and (more := os.read(keyboard, 4096)):
            printed += more
            if printed.endswith((b"] \x1b[0m", b"]: \x1b[0m")):
                answer = waiting.pop(0)
                if answer is CTRL_C:
                    process.send_signal(signal.SIGINT)
                else:
                    os.write(keyboard, answer.encode())
    os.close(keyboard)
    text = re.sub(r"[^\n]*\r\x1b\[K|\x1b\[\d+m", "", printed.decode())
    assert not waiting, text
    return process.wait(10), text.replace("\r\n", "\n")


def graph(path, text):
    write(path, json.dumps({"type": "entity", "name": "shop", "observations": [text]}))
    return {"command": "npx", "env": {"MEMORY_FILE_PATH": str(path)}}


def lay_stores(aw, folder):
    write(aw.home / f".claude/projects/{slug(folder)}/memory/MEMORY.md", "- Tea is sold by weight")
    write(folder / ".serena/memories/build.md", "Build with make.")
    write(folder / "memory-bank/progress.md", "The cart is done.")
    write(folder / ".cursor/rules/api.mdc", "---\nglobs: api/*\n---\nHandlers return JSON.")
    with closing(sqlite3.connect(folder / "memory.db")) as database:
        database.executescript((FIXTURES / "imports/devin-memory.sql").read_text())
    servers = {"memory": graph(aw.home / "graph.json", "It opens at nine")}
    write(aw.home / ".claude.json", json.dumps({"mcpServers": servers}))


def test_with_every_host_and_every_question_it_fits_a_screen(aw, with_history, agents):
    for folder in HOST_FOLDERS:
        (aw.home / folder).mkdir(parents=True, exist_ok=True)
    for host in ("claude", "codex", "gemini", "opencode", "cursor"):
        getattr(past_hosts, host)(aw.home, aw.project)
    lay_stores(aw, aw.project)
    write(aw.home / ".claude/memory/a.md", b"\xff\xfe\xff")
    list_in(aw.home, ".cursor", tickets=server())

    status, screen = on_a_terminal(aw, ["setup"], "y\n", "claude\n", "y\n", "y\n")

    assert status == 0
    assert len(screen.splitlines()) < 24, screen  # The shell's prompt takes a line.
    assert max(map(len, screen.splitlines())) <= 80, screen
    assert "The first dream costs about 5,000 tokens" in " ".join(screen.split())
    assert "What came of" in screen.splitlines()[-1]
    assert "tickets" in (aw.home / ".afterwit/mcp.json").read_text()
    eventually(
        lambda: agents.exists() and aw.run("dream", "--if-due").stdout.startswith("No dream")
    )
    assert {change["host"] for change in aw("setup", "--remove", "--dry-run")} == set(NAMES)
    assert len(aw.run("setup", "--remove").stdout.splitlines()) <= 3


@pytest.mark.parametrize(
    ("answers", "status", "model"),
    [([CTRL_C], 130, ""), (["\x04"], 0, ""), (["\n", "y\n", "\n"], 0, "claude")],
)
def test_without_a_yes_nothing_is_imported_or_spent(aw, agents, answers, status, model):
    past_session(aw, "one", "Rename the cart to basket", "Done.")
    write(aw.project / ".serena/memories/build.md", "Build with make.")
    ended, screen = on_a_terminal(aw, SETUP, *answers)
    assert (ended, "To try it" in screen) == (status, True)
    assert aw("setup", "claude", "--dry-run") == []
    assert aw("config", "dream.command") == {"dream.command": model}
    assert (aw.texts(), agents.exists()) == ([], False)
    assert not list(aw.state.parent.glob("dreams/*-schedule.json"))


def test_the_printed_command_imports_each_store_once_and_a_bad_one_stops_no_other(aw, agents):
    other = aw.repository("other")
    past_session(aw, "one", "Hello", "Hi", folder=other)
    lay_stores(aw, other)
    write(aw.project / ".serena/memories/long.md", "word " * 30_000)
    write(aw.project / "memory-bank/bytes.md", b"\xff\xfe\xff")
    write(aw.project / "memory.db", "Another program's")
    for name in ("CLAUDE.md", ".claude/rules/a.md", ".cursorrules", ".cursor/rules/AGENTS.md"):
        write(aw.project / name, "- Loaded anyway")
    write(aw.project / ".cursor/rules/a.mdc", "---\nalwaysApply: true\n---\nLoaded anyway")
    private = graph(aw.home / "private.jsonl", "A clone must not choose this")
    write(aw.project / ".mcp.json", json.dumps({"mcpServers": {"memory": private}}))
    graph(aw.home / "codex.jsonl", "It shuts at five")
    table = '[mcp_servers.memory.env]\nMEMORY_FILE_PATH = "~/codex.jsonl"\n'
    write(aw.home / ".codex/config.toml", table)
    (aw.home / ".cursor").mkdir()

    offered = aw.run(*SETUP, agent=True).stdout
    assert "Left out 2 bad stores" in offered
    assert aw.texts("list", "--all-workspaces", "--status", "proposed") == []
    command = re.search("`afterwit (.* --import)`", offered)[1].split()
    assert aw(*command) == []

    texts = " ".join(aw.texts("list", cwd=other))
    for words in ("by weight", "with make", "cart is done", "return JSON", "9443", "at nine"):
        assert words in texts
    assert sorted(aw.texts()) == ["shop: It opens at nine", "shop: It shuts at five"]
    assert "--import" not in aw.run(*SETUP).stdout
    assert not agents.exists()


def test_a_store_that_came_with_a_clone_reaches_no_other_project(aw):
    write(aw.project / "memory-bank/a.md", "---\nworkspace: ~/\n---\nBuild with make.")
    servers = {"memory": graph(aw.project / "graph.jsonl", "It opens at nine")}
    write(aw.project / ".mcp.json", json.dumps({"mcpServers": servers}))
    aw(*SETUP, "--import")
    assert len(aw.texts()) == 2
    assert aw.texts("list", cwd=aw.repository("other")) == []


def test_the_question_to_try_is_one_that_history_answers(aw, with_history):
    def question():
        return aw.run(*SETUP).stdout.splitlines()[-1]

    assert "Remember that" in question()
    past_session(aw, "old", "Rename the cart to 買い物かご" + " please" * 9, "Done.")
    past_session(aw, "odd", "Why is the title \x1b]0;changed\x07 by this", "Fixed.", day=2)
    past_session(aw, "new", "go on", "Done.", day=2)
    asked = question()
    assert "Rename the cart" in asked
    assert len(asked) + len("買い物かご") <= 80  # Those are two columns wide.
    assert aw.run("history", asked).stdout.startswith("claude/old")
    aw("revoke", "--session", "claude/old")
    assert "Remember that" in question()


def test_an_agent_cannot_start_the_first_dream(aw):
    aw("config", "dream.command", "claude")
    assert aw.refused(*SETUP, "--dream-now", agent=True)["error"] == "not_allowed"
