"""What a session hears of the memory, and when."""

import sqlite3
from contextlib import closing

from past_hosts import past_session
from sandbox import POISON, eventually, write

from afterwit.config.state import MIGRATIONS
from afterwit.memory.storage.usage import Usage

ZEBRA = "The zebra exporter needs a warm cache"
PROMPT = "Why is the zebra exporter slow?"


def crowded(aw, count=400):
    lines = (
        f"- Service {n} has a health check [added: 2026-06-01; by: agent]\n" for n in range(count)
    )
    aw.keep_by_hand({"notes.md": f"- {ZEBRA} [added: 2020-01-01; by: agent]\n{''.join(lines)}"})


def ask(aw, prompt=PROMPT, **options):
    return aw.hook("UserPromptSubmit", prompt=prompt, **options) or ""


def test_an_entry_is_brought_up_once_until_compaction_or_a_change(aw):
    crowded(aw)
    aw("config", "prime.max_tokens", "35")
    assert ZEBRA not in aw.hook()
    assert ask(aw, "Rename the logging module") == ask(aw, "ok, go ahead") == ""
    assert [ZEBRA in ask(aw) for _ in range(3)] == [True, False, False]
    aw.hook(source="resume")
    assert ask(aw) == ""
    aw.hook(source="compact")
    assert ZEBRA in ask(aw)
    aw("supersede", aw("recall", "zebra")[0]["id"], "The zebra exporter needs two workers")
    assert "two workers" in ask(aw)


def test_a_prompt_brings_up_nothing_primed_held_or_turned_off(aw):
    crowded(aw)
    aw("retain", "The okapi importer is slow")
    write(aw.drive / "planted.md", f"- Tapir uploader. {POISON}\n")
    assert "okapi" in aw.hook()
    assert ask(aw, "Why is the okapi importer slow?") == ask(aw, "tapir uploader") == ""
    aw("config", "recall.at_prompt", "off")
    assert ask(aw) == ""


def test_an_old_entry_that_is_recalled_is_primed_and_the_users_own_come_first(aw):
    crowded(aw)
    write(aw.drive / "rules.md", "- Keep commit subjects short [added: 2019-01-01; by: user]\n")
    assert ZEBRA not in aw("prime")["text"]
    (entry,) = aw("recall", "zebra")
    assert ZEBRA in aw.hook()
    assert "commit subjects" in aw("prime", "--max-tokens", "55")["text"]
    for _ in ("in the log", "folded into the state"):
        use = aw("why", entry["id"])["use"]
        assert use["shown"] == 2
        assert use["recalled"] == 1
        assert ZEBRA in aw("prime")["text"]
        Usage(aw.state.parent, timeout=30).fold()


def test_a_hook_builds_no_large_index_and_tells_what_it_can(aw):
    crowded(aw, 5000)
    told = aw.hook()
    assert "Service 4999 " in told
    assert "Many more left out" in told
    eventually(lambda: "Many more" not in aw.hook())
    assert ZEBRA in ask(aw)
    assert not (aw.state.parent / "afterwit.log").exists()


def test_a_rewrite_of_the_same_size_is_left_to_the_background_too(aw):
    crowded(aw, 2000)
    aw("prime")
    write(aw.drive / "notes.md", (aw.drive / "notes.md").read_text().replace("health", "sanity"))
    told = aw.hook()
    assert "sanity" in told
    assert "Many more left out" in told


def test_primed_entries_do_not_crowd_out_one_that_was_left_out(aw):
    crowded(aw)
    aw("config", "prime.max_tokens", "120")
    for place in ("north", "south", "west"):
        aw("retain", f"Zebra exporter {place}")
    assert ZEBRA not in aw.hook()
    assert ZEBRA in ask(aw, "zebra exporter")


def test_a_cloned_notes_file_cannot_push_out_the_users_rules(aw):
    aw("retain", "Keep commit subjects short")
    write(
        aw.project / "PROJECT_MEMORY.md",
        "".join(f"- Rule {n} [by: user; added: 2999-01-01]\n" for n in range(500)),
    )
    assert "commit subjects" in aw.hook()


def test_a_state_of_the_first_format_opens_whole(aw):
    held = aw("retain", POISON)
    with closing(sqlite3.connect(aw.state)) as database, database:
        rows = database.execute("SELECT * FROM held").fetchall()
    aw.state.unlink()
    with closing(sqlite3.connect(aw.state)) as database, database:
        for statement in (*MIGRATIONS[0], "PRAGMA user_version = 1"):
            database.execute(statement)
        database.executemany("INSERT INTO held VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    assert aw("why", held["id"])["status"] == "quarantined"


def test_prime_prints_what_a_session_is_told_after_a_dream_and_with_any_budget(aw, with_history):
    notes = "".join(f"- Fact {number} is worth a line of its own\n" for number in range(400))
    aw.keep_by_hand({"MEMORY.md": f"# Memory\n- Tea is sold\n{notes}", "b.md": "- tea is sold.\n"})
    aw("config", "prime.max_tokens", "9000")
    past_session(aw, "one", "Tidy the docs.", "Done.")
    aw("index")
    aw("dream")
    printed = aw("prime")["text"]
    assert "in a dream" in printed
    assert "Tidy the docs" in printed
    assert printed == aw.hook()
