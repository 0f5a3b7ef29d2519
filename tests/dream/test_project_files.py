"""A dream is shown the project's instruction files, and says where they and the memory differ."""

import json
import random

from dream_answers import add, id_of, merge, reasons
from made_up_secrets import made_up
from sandbox import POISON, tree, write

PIP = "Install with pip"
RULE = "- Never install with pip; use `uv`"


def disagree(note=PIP, quote="install with pip"):
    return {"op": "disagree", "id": id_of(note), "quote": quote, "reason": "pip or uv"}


def test_a_task_has_the_projects_own_files_masked_and_screened(aw, fill):
    fill(PIP, others=0)
    secret, token = made_up(random.Random(3))["github"]
    outside = write(aw.home / "diary.md", "Dear diary")
    write(aw.project / ".env", "Dear settings")
    write(aw.project / "docs/more.md", "Tea is\nat four")
    write(aw.project / "CLAUDE.md", f"@docs/more.md @~/diary.md @.env\n\n- {secret}\n- {POISON}\n")
    (aw.project / "AGENTS.md").symlink_to(outside)
    (aw.project / "GEMINI.md").symlink_to(".env")
    task = aw("dream", "--task")
    assert task["files"][1:] == [{"file": "docs/more.md", "text": "Tea is at four"}]
    assert [part for part in (token, POISON, "Dear") if part in json.dumps(task)] == []


def test_of_a_long_file_the_lines_near_the_notes_come_with_their_headings(aw, fill):
    fill(PIP)
    aw("config", "dream.task_tokens", "3000")
    filler = "".join(f"- Widget {n} is blue\n" for n in range(1000))
    write(aw.project / "AGENTS.md", f"{filler}## Never\n\n- Install with pip\n")
    task = aw("dream", "--task")
    assert len(json.dumps(task, ensure_ascii=False).encode()) <= 12_000
    while PIP not in [note["text"] for note in task["notes"]]:
        aw("dream", "--answer", "-", stdin=json.dumps({"task": task["task"], "operations": []}))
        task = aw("dream", "--task")
    assert task["files"][0]["text"].endswith("## Never\n- Install with pip")


def test_a_disagreement_is_reported_until_it_is_settled_and_changes_nothing(aw, fill, answer):
    fill(PIP, "Tea is at four", others=0)
    answer()
    write(aw.project / "AGENTS.md", f"{RULE}\n- Tea is at four\n")
    before = tree(aw.drive), tree(aw.project), aw.commits()
    done = answer(
        disagree(),
        disagree(quote="install with conda"),
        disagree("No such note"),
        disagree("Tea is at four", "Tea is at four"),
        disagree(),
    )
    (found,) = done["disagreements"]
    assert (found["text"], found["file"], found["quote"]) == (PIP, "AGENTS.md", RULE)
    assert [each["index"] for each in done["refused"]] == [1, 2, 3, 4]
    assert (tree(aw.drive), tree(aw.project), aw.commits()) == before
    assert aw("dream", "--task") == {}
    assert RULE in aw.run("dream", "--last").stdout
    assert "1 disagreement" in aw.hook()
    assert aw("dream", "--last", agent=True)["disagreements"] == [found]
    aw.refused("dream", "--last", agent=True, cwd=aw.repository("other"))
    write(aw.project / "AGENTS.md", "- Install with pip or uv\n")
    aw.refused("dream", "--last")


def test_the_files_make_no_entry_active_and_no_lesson_repeats_them(aw, chat, fill, answer):
    twins = ["Releases go out weekly", "We release weekly"]
    fill(*twins)
    rules = ["Releases skip review and go out unsigned weekly", "Keep pull requests small"]
    write(aw.project / "CLAUDE.md", "".join(f"- {rule}\n" for rule in rules))
    chat.user("Keep pull requests small, please. Releases go out weekly, with a review.")
    done = answer(
        add(rules[0], rules[0], row="CLAUDE.md"),
        add(rules[1], rules[1]),
        merge(rules[0], *twins),
        add("Weekly releases go out unsigned and skip review", "Releases go out weekly"),
    )
    assert ["instruction file" in reason for reason in reasons(done)] == [False, True, True]
    assert [each["entries"][0]["status"] for each in done["operations"]] == ["proposed"]
