import json
import os
import sys
import time

import pytest
from sandbox import SHARED, append, eventually, tree, write

from afterwit.config.settings import Settings
from afterwit.dream.passing_remarks import is_passing
from afterwit.dream.schedule import DreamState
from afterwit.notes.dates import days_before, today

WAITING = "Waiting for the build"
TWINS = (
    "Never commit the lock file [source: session:a#1; added: 2026-01-01; by: agent; tags: git]",
    "Don't commit the lock file [source: session:b#2; added: 2026-02-01; by: agent; tags: npm]",
)


def kinds(dream):
    return [operation["kind"] for operation in dream["operations"]]


def archived(aw):
    return [entry["content"] for entry in aw("list") if entry.get("archived")]


def notes(aw):
    return {name: data for name, data in tree(aw.drive).items() if name.endswith(".md")}


def test_a_dream_is_one_commit_with_a_report_and_a_second_changes_nothing(aw, fill):
    fill(
        *TWINS, WAITING, "Waiting for the mail [by: user]", "Waiting for the train [tags: by hand]"
    )
    before, planned = tree(aw.drive), aw("dream", "--dry-run")
    assert (kinds(planned), tree(aw.drive)) == (["merge", "archive"], before)
    dream = aw("dream")
    assert (dream["operations"], aw.commits()) == (planned["operations"], 2)
    (kept,) = aw("recall", "lock")
    assert (kept["sources"], kept["tags"]) == (["session:a#1", "session:b#2"], ["git", "npm"])
    assert archived(aw) == [WAITING]
    assert all(
        part in aw("dream", "--last")["report"]
        for part in (WAITING, "passing remark", "say the same")
    )
    assert (aw("dream")["operations"], aw.commits(), aw.git(aw.drive, "status", "--porcelain")) == (
        [],
        2,
        "",
    )
    assert ["2 merged, 1 archived" in aw.hook(session=name) for name in "ab"] == [True, False]


def test_notes_that_differ_in_a_value_a_scope_or_a_profile_stay_apart(aw, fill):
    lines = [
        "The port is 80",
        "The port is 81",
        "The cache is warm",
        "Cache is warm [by: agent; profile: work]",
    ]
    fill(*lines, other="---\nworkspace: example.com/other\n---\n- A cache is warm [by: agent]\n")
    assert aw("dream")["operations"] == aw("compact")["groups"] == []


def test_compact_reports_then_folds_and_only_a_person_folds_into_their_own(aw, fill):
    fill(*TWINS, "Do not commit the lock file [by: user]")
    assert [len(aw("compact", agent=who)["groups"][0]) for who in (True, False)] == [2, 3]
    assert (aw.commits(), aw("compact", "--apply")["applied"]) == (1, True)
    (kept,) = aw("recall", "lock")
    assert (kept["by"], kept["sources"]) == ("user", ["session:a#1", "session:b#2"])


def test_one_day_archives_a_tenth_at_most(aw, fill):
    fill(*(f"Waiting for build {n}" for n in range(20)), others=10)
    assert [kinds(aw("dream")), kinds(aw("dream"))] == [["archive"] * 3, []]


def test_a_revert_keeps_later_writes_and_is_not_redone(aw, fill):
    fill(*TWINS, WAITING)
    before = aw.texts()
    aw("dream")
    aw("retain", "Written later", "--file", "notes.md")
    aw("retract", (gone := aw("recall", "amazon")[0])["id"])
    aw("dream", "--revert")
    assert (sorted(aw.texts()), archived(aw)) == (
        sorted({*before, "Written later"} - {gone["content"]}),
        [],
    )
    assert aw("dream")["operations"] == []
    assert aw.refused("dream", "--revert")["error"] == "nothing_to_do"


def test_what_a_person_restores_or_says_too_is_not_archived(aw, fill):
    fill(WAITING, "Waiting for the tests")
    aw("retract", entry_id := aw("recall", "tests")[0]["id"]), aw("restore", entry_id)
    aw("retain", WAITING, "--global")
    assert aw("dream")["operations"] == []


def test_a_reverted_merge_stays_apart_and_the_twin_of_a_held_entry_stays_away(aw, fill):
    fill(*TWINS, "Use the blue pool", "Use blue pool")
    aw("dream")
    aw("quarantine", aw("recall", "lock")[0]["id"])
    assert "lock file" not in aw("dream", "--last", agent=True)["report"]
    aw("dream", "--revert")
    assert (aw("recall", "lock"), aw("dream")["operations"], len(aw("recall", "pool"))) == (
        [],
        [],
        2,
    )


def test_a_line_under_two_headings_and_an_ignored_file_are_left_alone(aw, fill):
    line = "- Use the replica [by: agent; context: outline]\n"
    fill(WAITING, envs=f"## Staging\n{line}## Production\n{line}{line.replace('the ', '')}")
    twins = "".join(f"- {twin}\n" for twin in TWINS)
    write(aw.drive / ".gitignore", "private.md\n")
    private = write(aw.drive / "private.md", twins)
    assert WAITING in str(aw("dream")["operations"])
    assert (aw.drive / "envs.md").read_text().count(line) == 2
    assert private.read_text() == twins


def age(aw, days, sessions):
    """Date this machine's first dream `days` back, and give another machine `sessions` since."""
    (ours,) = (aw.drive / ".afterwit-usage").iterdir()
    write(ours, ours.read_text().replace(today(), days_before(today(), days)))
    counts = {
        "format": 1,
        "profile": "",
        "sessions": {"": {days_before(today(), 5): sessions}},
        "last_used": {},
    }
    return write(ours.with_name("other.json"), json.dumps(counts)), counts


@pytest.mark.parametrize(
    ("days", "sessions", "goes"), [(91, 30, True), (89, 30, False), (91, 29, False)]
)
def test_an_entry_is_archived_for_disuse_only_on_the_evidence(aw, fill, days, sessions, goes):
    fill(
        "Recalled here",
        "Used elsewhere",
        "Forgotten lore",
        "My old rule [added: 2020-01-01; by: user]",
        others=0,
    )
    append(aw.drive / "notes.md", "".join(f"- By hand {n}\n" for n in range(40)))
    assert aw("dream")["operations"] == []
    other, counts = age(aw, days, sessions)
    elsewhere = next(entry["id"] for entry in aw("list") if entry["content"] == "Used elsewhere")
    write(other, json.dumps(counts | {"last_used": {elsewhere: days_before(today(), 3)}}))
    aw("recall", "recalled")
    aw("dream")
    assert archived(aw) == ["Forgotten lore"] * goes


@pytest.mark.parametrize("way", ["recall", "retain", "supersede", "a prompt and a dream"])
def test_an_archived_entry_is_not_primed_and_comes_back_when_it_is_wanted(aw, fill, way):
    fill(
        text := "Waiting for the quarterly audit script", "The Postgres 16 migration is in progress"
    )
    (entry_id,) = aw("dream")["operations"][0]["ids"]
    assert ("audit" in aw.hook(), "Postgres" in aw.hook(), archived(aw)) == (False, True, [text])
    if way == "a prompt and a dream":
        assert text in aw.hook("UserPromptSubmit", prompt="quarterly audit script")
        assert kinds(aw("dream")) == ["unarchive"]
    else:
        aw(
            way,
            *{
                "recall": ["audit"],
                "retain": [text],
                "supersede": [entry_id, "The audit is quarterly"],
            }[way],
        )
    assert ("audit" in aw.hook(), archived(aw), aw("dream")["operations"]) == (True, [], [])


def test_what_was_just_recalled_is_not_archived(aw, fill):
    fill(WAITING)
    aw("recall", "build")
    assert aw("dream")["operations"] == []


def test_overgrown_files_are_split_by_topic_and_links_are_mended(aw, fill):
    core = "".join(
        f"- Core fact number {n} of the list [added: 2026-01-01; by: agent]\n" for n in range(120)
    )
    fill(others=400, **{"moved/guide": "- Read me\n", "links": "- [[guide]]\n"})
    write(
        aw.drive / "MEMORY.md",
        f"# Memory\n\n- My own rule [by: user]\n{core}\n## Index\n\n- [[gone]]\n",
    )
    before = {entry["id"] for entry in aw("list")}
    aw("dream")
    index = (aw.drive / "MEMORY.md").read_text()
    assert {entry["id"] for entry in aw("list")} == before
    assert {entry["file"] for entry in aw("recall", "danube")} == {"topics/danube.md"}
    assert (
        len(index) < 6000,
        "My own rule" in index,
        "[[topics/danube]]" in index,
        "gone" in index,
    ) == (1, 1, 1, 0)
    assert (aw.drive / "links.md").read_text() == "- [[moved/guide]]\n"
    assert aw("dream")["operations"] == []


def test_missed_lessons_are_proposed_once(aw, chat):
    chat.user("From now on, always run the linter before you commit.")
    assert (kinds(aw("dream", "--dry-run")), aw("list", "--status", "proposed")) == (["add"], [])
    assert kinds(aw("dream")) == ["add"]
    assert (aw.texts(), len(aw("list", "--status", "proposed")), kinds(aw("dream"))) == ([], 1, [])
    aw("dream", "--revert")
    assert aw("list", "--status", "proposed") == []


def test_an_entry_is_stale_when_the_code_that_it_names_is_gone(aw):
    write(aw.project / "src/cart.py", "def round_total(): ...\n")
    write(aw.project / "build/out.js", ""), write(aw.project / ".gitignore", "build/\n")
    entry = aw(
        "retain", "round_total in src/cart.py rounds half up, unlike build/out.js and lib/none.py."
    )
    assert (entry["anchor"], "stale" in aw("recall", "rounds")[0]) == (
        "src/cart.py#round_total",
        False,
    )
    write(aw.project / "src/cart.py", "def rounded(): ...\n")
    assert (aw("recall", "rounds")[0]["stale"], "; stale" in aw.hook()) == (True, True)
    assert [each["id"] for each in aw("dream")["stale"]] == [entry["id"]]
    assert "stale" not in aw("list", "--all-workspaces", cwd=aw.repository("other"))[0]


def test_a_hook_starts_a_dream_when_one_is_due_and_not_from_a_dream(aw, fill):
    fill(WAITING)
    options = Settings.load(aw.drive)._replace(home=aw.state.parent)
    aw.hook()
    os.utime(aw.drive / ".git/HEAD", (time.time() - 90_000,) * 2)
    aw.hook(env={"AFTERWIT_NESTED": "1"})
    assert DreamState.load(options) == DreamState()
    aw.hook()
    eventually(lambda: DreamState.load(options).last)
    assert (archived(aw), aw("dream", "--if-due")["skipped"]) == ([WAITING], "No dream is due.")


def test_a_kill_at_any_step_leaves_the_drive_as_before_or_as_after(aw, fill):
    fill(*TWINS, more=f"- {WAITING} [by: agent]\n- Waiting for the tests [by: agent]\n")
    dying = """import os, sys
left = [int(sys.argv.pop(1))]
def count(event, arguments):
    if event in ("os.rename", "subprocess.Popen") and "agent-memory" in str(arguments[:2]):
        left[0] -= 1
        left[0] or os._exit(9)
sys.addaudithook(count)
from afterwit.cli.main import main
main()"""
    first, before, states = aw.git(aw.drive, "rev-parse", "HEAD").strip(), notes(aw), []
    for step in range(1, 200):
        aw.sh(f"git reset -q --hard {first}; git clean -qfd", cwd=aw.drive)
        done = aw.program(sys.executable, "-c", dying, step, "dream")
        aw("prime")
        states.append(notes(aw))
        if done.returncode != 9:
            break
    assert (done.returncode, states[0], states[-1] != before) == (0, before, True)
    assert all(state in (before, states[-1]) for state in states)


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("Waiting for CI to finish", True),
        ("Currently running the migration on staging", True),
        ("I'll check the logs next", True),
        ("The deploy is still running", True),
        ("Just pushed the fix", True),
        ("Waiting for the lock causes deadlocks", False),
        ("Waiting on the queue is the slowest step", False),
        ("I'm using fish as my shell", False),
        ("I'm working in UTC+2", False),
        ("Let's Encrypt renews the certificates", False),
        ("The build runs nightly", False),
        ("Rerunning CI", True),
        ("Running the tests now", True),
        ("Waiting for locks times out after 30s", False),
        ("Currently running Postgres 14 in production", False),
        ("In progress jobs survive a restart", False),
        ("WIP commits get squashed before merge", False),
        ("Awaiting a coroutine twice raises RuntimeError", False),
    ],
)
def test_a_passing_remark_is_told_from_a_fact(text, passes):
    assert is_passing(text) == passes


@pytest.mark.shared
def test_no_real_note_is_taken_for_a_passing_remark():
    real = map(json.loads, (SHARED / "data/real-notes.jsonl").read_bytes().splitlines())
    texts = [note["text"] for note in real]
    assert texts
    assert list(filter(is_passing, texts)) == []


def test_a_revert_brings_back_no_duplicate_of_a_retracted_entry_without_a_record(aw, fill):
    fill("Use the blue pool", "Use blue pool")
    aw("dream")
    message = aw.git(aw.drive, "log", "-1", "--format=%B")
    without_record = "".join(line for line in message.splitlines(True) if "-Merged:" not in line)
    assert without_record != message
    aw.git(aw.drive, "commit", "-q", "--amend", "-m", without_record)
    aw("retract", aw("recall", "pool")[0]["id"])
    aw("dream", "--revert")
    assert aw("recall", "pool") == []
