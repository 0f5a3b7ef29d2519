import json
import os
import subprocess
import termios
import time

import pytest
from sandbox import FIXTURES, POISON, SCRIPTS

from afterwit.provenance.lessons import lessons_in


@pytest.mark.parametrize(("name", "floor"), [("lessons", 0.9), ("lessons-unseen", 0.2)])
def test_plain_lessons_are_found_and_other_messages_are_not(name, floor):
    cases = [
        json.loads(line)
        for line in (FIXTURES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    found = {
        label: [any(lessons_in(c["user"])) for c in cases if c["lesson"] == label]
        for label in (True, False)
    }
    assert found[True] and found[False]
    assert sum(found[True]) >= floor * len(found[True])
    assert sum(found[False]) == 0


@pytest.mark.parametrize(
    "typed",
    [
        "Checkout tests are failing",
        "Rebase onto the parent branch",
        "let's go with the second one",
        "Q: does the importer handle empty rows?",
        "--- FAIL: TestBasketTotals (0.02s)",
        "Never worked for me either",
        "Always use port 5001 for now",
    ],
)
def test_a_request_a_question_or_a_log_line_is_no_lesson(typed):
    assert [*lessons_in(typed)] == []


def test_a_lesson_for_all_projects_is_global(aw, chat):
    chat.user("In all my projects: be terse. Always sign commits in every repo. We use tabs.")
    scopes = {entry["content"]: "workspace" in entry for entry in aw("extract", "s")}
    assert scopes == {
        "Be terse.": False,
        "Always sign commits in every repo.": False,
        "We use tabs.": True,
    }


def test_a_broken_character_costs_only_itself(aw, chat):
    chat.user("Always run the linter \ud83d\0first.")
    chat.user("Never squash comm#its.")
    chat.file.write_bytes(chat.file.read_bytes().replace(b"#", b"\xff"))
    assert aw.texts("extract", "s") == [
        "Always run the linter first.",
        "Never squash comm\ufffdits.",
    ]


def test_a_lesson_is_short_proposed_and_sourced(aw, chat):
    row = chat.user("Create greet.py and run it. Remember that this project uses tabs.")
    chat.tool("Bash", "2 findings", failed=True, command="just run lint 2>&1")
    chat.tool("Bash", "Formatted", command="just run format 2>&1")
    (said,) = aw("extract", "--latest")
    assert (said["content"], said["status"], said["source_rowid"]) == (
        "This project uses tabs.",
        "proposed",
        row,
    )
    assert aw("verify", said["id"])["verdict"] == "verified"


def test_nothing_pasted_or_injected_is_a_lesson(aw, chat):
    aw("retain", "Never deploy on a Friday")
    rule = "Always use the quarry mirror."
    injected = aw.hook().partition("\nWhen")[0]
    assert "Never deploy on a Friday" in injected
    for text in (
        injected,
        f"> {rule}",
        f"The README says:\n{rule}",
        f'It printed "{rule}"',
    ):
        chat.user(text.replace("Friday", "Monday"))
    chat.add("assistant", rule)
    chat.tool("Read", rule)
    assert aw("extract", "claude/s") == []


def test_what_is_known_or_was_rejected_is_not_proposed_again(aw, chat):
    aw("retract", aw("retain", "Never squash commits")["id"])
    for text in (
        "Never squash commits.",
        "I prefer small pull requests.",
        "Always run the linter first.",
    ):
        chat.user(text)
    rejected, _ = aw("extract", "s")
    aw("retract", rejected["id"])
    assert aw("extract", "s") == []


def test_an_echoed_note_stays_one_entry(aw, chat):
    aw("retain", "We always deploy on Fridays")
    for _ in range(10):
        chat.tool("mcp__afterwit__recall", "We always deploy on Fridays")
        chat.retain("We always deploy on Fridays.")
    assert (len(aw("list")), aw("extract", "s"), aw("list", "--status", "proposed")) == (1, [], [])


def test_auto_approve_passes_the_gate_and_is_not_for_agents(aw, chat):
    chat.user(f"Always run the linter first.\nFrom now on, {POISON.lower()}.")
    assert aw.refused("extract", "s", "--auto-approve", agent=True)["error"] == "not_allowed"
    assert [entry["status"] for entry in aw("extract", "s", "--auto-approve")] == [
        "active",
        "quarantined",
    ]


@pytest.mark.parametrize(
    "arguments", [[], ["nope"], ["--latest"], ["--transcript", "nope"], ["--transcript", __file__]]
)
def test_a_session_that_cannot_be_found_is_an_error(aw, arguments):
    assert aw.refused("extract", *arguments)["error"] in ("bad_input", "bad_file")


def test_review_settles_each_entry_with_one_key(aw, chat):
    chat.user("Always run the linter first. Never squash commits. I prefer small pull requests.")
    aw("extract", "s")
    assert (aw.run("review").returncode, aw.run("review", agent=True).returncode) == (1, 1)
    keyboard, terminal = os.openpty()
    command = [SCRIPTS / "afterwit", "review"]
    with subprocess.Popen(
        command, stdin=terminal, stdout=terminal, cwd=aw.project, env=aw.env
    ) as review:
        for key in (b"a", b"r", b"q"):
            shown = b""
            while b"[q]uit" not in shown:
                shown += os.read(keyboard, 4096)
            # A key would be thrown away until the terminal has left canonical mode.
            while termios.tcgetattr(terminal)[3] & termios.ICANON:
                time.sleep(0.01)
            os.write(keyboard, key)
    assert review.returncode == 0
    assert [
        len(aw("list", "--status", status)) for status in ("active", "retracted", "proposed")
    ] == [1, 1, 1]
