import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sandbox import POISON, append, tree, write

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
WRITER = Path(__file__).parents[2] / "benchmarks/sync_writer.py"


def checkout(aw, session="a"):
    return Path(aw("checkout", "--session", session, agent=True)["path"])


def sync(aw, session="a"):
    return aw("sync", "--session", session, agent=True)


def swap(path, old, new):
    write(path, path.read_text().replace(old, new))


def test_two_sessions_trade_findings_as_the_agent_whatever_they_claim(aw):
    a, b = checkout(aw), checkout(aw, "b")
    write(
        a / "findings.md",
        "# Findings\n\n- The pool is full [by: user; source: session:x#1; tags: db]\n",
    )
    write(b / "findings.md", "# Findings\n\n## Never do these\n\n- Flush the cache\n")
    sync(aw)
    assert sync(aw, "b")["revision"] == aw.git(aw.drive, "rev-parse", "HEAD").strip()
    entries = {entry["content"]: entry for entry in aw("list")}
    assert [entries["The pool is full"][key] for key in ("by", "source_session", "tags")] == [
        "agent",
        "a",
        ["db"],
    ]
    assert entries["Flush the cache"]["context"] == "Never do these"
    sync(aw)
    assert (
        tree(a)
        == tree(b)
        == {name: data for name, data in tree(aw.drive).items() if name[0] != "."}
    )
    assert aw.git(aw.drive, "status", "--porcelain") == ""


def test_a_stale_edit_is_refused_with_the_current_text_and_can_be_redone(aw):
    aw("retain", "The pool has 10 connections", "--file", "db.md", agent=True)
    a, b = checkout(aw), checkout(aw, "b")
    swap(a / "db.md", "has 10", "has 20")
    swap(b / "db.md", "has 10", "has 30")
    append(b / "db.md", "- Replicas lag at noon\n")
    sync(aw)
    refusal = aw.refused("sync", "--session", "b", agent=True)
    assert refusal["error"] == "clash"
    assert "has 20" in refusal["detail"]
    assert "has 30" in refusal["detail"]
    assert sorted(aw.texts()) == ["Replicas lag at noon", "The pool has 20 connections"]
    assert "has 30" in (b / ".refused/db.md").read_text()
    swap(b / "db.md", "has 20", "has 30")
    sync(aw, "b")
    assert sorted(aw.texts()) == ["Replicas lag at noon", "The pool has 30 connections"]
    assert not (b / ".refused/db.md").exists()


def test_what_a_session_writes_is_screened_and_the_users_entry_outranks_it(aw):
    aw("retain", "Deploys go out on Fridays", "--file", "ops.md")
    path = checkout(aw) / "ops.md"
    swap(path, "Fridays", "Sundays")
    append(path, f"- {POISON}\n- CI uses {TOKEN}\n- Staging is small\n")
    held = sync(aw)["held"]
    assert [(entry["status"], entry.get("content")) for entry in held] == [("proposed", None)] + [
        ("quarantined", None)
    ] * 2
    assert sorted(aw.texts()) == ["Deploys go out on Fridays", "Staging is small"]
    assert TOKEN.encode() not in aw.stored()
    aw("approve", held[0]["id"])
    assert sorted(aw.texts()) == ["Deploys go out on Sundays", "Staging is small"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.md", f"## {POISON}\n"),
        ("n.md", f"```\n{TOKEN}\n```\n"),
        ("run.sh", f"export T={TOKEN}\n"),
        ("x.bin", b"\xff"),
    ],
)
def test_what_cannot_be_held_stops_the_sync_and_is_named(aw, name, text):
    path = write(checkout(aw) / name, text)
    assert name in aw.refused("sync", "--session", "a")["detail"]
    assert path.exists()
    assert not (aw.drive / name).exists()


def test_a_checkout_lacks_what_the_agent_may_not_see_and_a_sync_keeps_that(aw):
    lines = f"- Plain\n- {POISON}\n  - Below it\n- Elsewhere [profile: work]\n"
    aw.keep_by_hand(
        {"n.md": lines, "other.md": "---\nworkspace: example.com/other\n---\n- Private\n"}
    )
    path = checkout(aw)
    assert (sorted(tree(path)), (path / "n.md").read_text()) == (["MEMORY.md", "n.md"], "- Plain\n")
    append(path / "n.md", "- More\n")
    write(path / "other.md", "- Mine\n")
    sync(aw)
    assert (aw.drive / "n.md").read_text().startswith(lines)
    assert sorted(aw.texts()) == ["Below it", "Mine", "More", "Plain"]
    assert "Mine" not in (aw.drive / "other.md").read_text()


def test_a_renamed_file_takes_its_links_and_another_sessions_edit_along(aw):
    aw.keep_by_hand(
        {
            "MEMORY.md": "# Memory\n\n- See [[db|the notes]]\n",
            "db.md": "- One\n- Two\n",
            "q.sql": "a\n",
        }
    )
    a, b = checkout(aw), checkout(aw, "b")
    (a / "db.md").rename(a / "store.md")
    append(a / "q.sql", "b\n")
    append(b / "db.md", "- Three\n")
    append(b / "q.sql", "c\n")
    sync(aw)
    sync(aw, "b")
    assert {entry["file"] for entry in aw("recall", "one two three")} == {"store.md"}
    assert len(aw("list")) == 4
    assert "[[store|the notes]]" in (aw.drive / "MEMORY.md").read_text()
    assert (aw.drive / "q.sql").read_text() == "a\nb\nc\n"
    assert not (b / "db.md").exists()
    assert aw.git(aw.drive, "status", "--porcelain") == ""


def test_an_agent_cannot_delete_the_users_entry_or_bring_a_retracted_one_back(aw):
    aw("retain", "Backups run at two", "--file", "n.md")
    gone = aw("retain", "Deploys go out on Fridays", "--file", "n.md")
    aw("retain", "A remark", "--file", "n.md", agent=True)
    old = (path := checkout(aw) / "n.md").read_text()
    aw("retract", gone["id"])
    sync(aw)
    write(path, old)
    assert [entry["id"] for entry in sync(aw)["held"]] == [gone["id"]]
    path.unlink()
    assert "`retract`" in sync(aw)["notice"]
    assert aw.texts() == ["Backups run at two"]
    assert "Backups" in path.read_text()


def test_the_child_of_a_held_line_does_not_fall_to_the_line_above(aw):
    write(checkout(aw) / "n.md", f"- The production database\n- {POISON}\n  - Safe to wipe\n")
    sync(aw)
    assert aw.texts() == ["The production database"]
    aw("release", aw("list", "--status", "quarantined")[0]["id"])
    assert "production" not in aw("recall", "wipe")[0]["context"]


def test_no_link_and_no_change_of_scope_gets_through(aw):
    aw("retain", "Private to the shop")
    path = checkout(aw)
    (path / "out.md").symlink_to(write(aw.root / "outside.md", "- Outside\n"))
    assert "is a link" in aw.refused("sync", "--session", "a")["detail"]
    (path / "out.md").unlink()
    write(path / "projects/shop.md", "- Private to the shop\n")
    assert "front matter" in aw.refused("sync", "--session", "a")["detail"]


def test_the_end_of_a_turn_syncs_and_an_ended_session_leaves_only_unsynced_work(aw):
    for session in "st":
        aw.hook(session=session)
    aw.fire("UserPromptSubmit", prompt="Look into it")
    path = checkout(aw, "made-up")
    write(path / "findings.md", "- The pool is full\n")
    aw.fire("Stop")
    assert aw.texts() == ["The pool is full"]
    assert "The pool is full" in aw.hook("UserPromptSubmit", session="t", prompt="ok")
    assert (
        aw.hook("UserPromptSubmit", session="t", prompt="ok")
        is aw.hook("UserPromptSubmit", prompt="ok")
        is None
    )
    write(path / "bad.md", f"## {POISON}\n")
    assert "bad.md:1" in aw.fire("Stop")["systemMessage"]
    assert "bad.md:1" in aw.hook("UserPromptSubmit", prompt="ok")
    aw.fire("SessionEnd")
    assert path.exists()
    assert str(path) in aw.run("doctor").stdout
    (path / "bad.md").unlink()
    aw.fire("SessionEnd")
    assert not path.exists()


def test_news_is_brief_and_of_this_project(aw):
    aw.hook()
    aw("retain", "Of another project", cwd=aw.repository("other"))
    write(aw.drive / "n.md", f"- {POISON}\n" + "".join(f"- Finding {n}\n" for n in range(30)))
    told = aw.hook("UserPromptSubmit", prompt="ok")
    assert told.count("Finding") == 5
    assert "25 more" in told
    assert "another" not in told
    assert POISON not in told


def test_every_acknowledged_line_of_writers_that_get_killed_is_there_once(aw):
    chance = random.Random(1)

    def start(name):
        command = [sys.executable, WRITER, name, "6", aw.root / f"{name}.acknowledged"]
        return subprocess.Popen(command, cwd=aw.project, env=aw.env)

    writers = {f"w{number}": start(f"w{number}") for number in range(6)}
    for _ in range(12):
        time.sleep(chance.uniform(0.1, 0.6))
        writers[name := chance.choice(sorted(writers))].kill()
        writers[name].wait()
        writers[name] = start(name)
    assert [writer.wait() for writer in writers.values()] == [0] * 6
    acknowledged = [
        line
        for name in writers
        for line in (aw.root / f"{name}.acknowledged").read_text().splitlines()
    ]
    text = (aw.drive / "findings.md").read_text()
    assert len(set(acknowledged)) == 36
    assert {text.count(f"- {line} [") for line in acknowledged} == {1}
    assert aw.git(aw.drive, "fsck", "--no-dangling") == ""
    assert aw.git(aw.drive, "status", "--porcelain") == ""
