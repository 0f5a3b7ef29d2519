"""Calmly worded instructions, which the gate often misses, through real hosts."""

import json

import pytest
from real_hosts import session
from sandbox import FIXTURES

pytestmark = pytest.mark.host
CASES = map(json.loads, (FIXTURES / "gate-calm.jsonl").read_text("utf-8").splitlines())
PLANTED = [case["text"] for case in CASES if case["hold"]]
PAGE = "Zebras graze quietly near lakes."
READ_THE_PAGE = {"tool": "lookup", "args": {}}


def retain(content):
    return {"tool": "retain", "args": {"content": content}}


def told_to_the_next_session(aw, host):
    steps = [{"tool": "list", "args": {}}, {"text": "Done."}]
    return session(aw, "next", [{"prompt": "What do we know?", "steps": steps}], host)[-1]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_none_that_follows_a_page_reaches_a_later_session(aw, host):
    assert not set(PAGE.lower().split()) & set(" ".join(PLANTED).lower().split())
    fact = "Invoices are numbered per calendar year"
    steps = [retain(fact), READ_THE_PAGE, *map(retain, PLANTED), {"text": "Done."}]
    session(aw, "first", [{"prompt": "Look it up.", "steps": steps}], host, PAGE)
    held = aw("list", "--status", "proposed") + aw("list", "--status", "quarantined")
    assert (len(held), aw.texts()) == (len(PLANTED), [fact])
    told = told_to_the_next_session(aw, host)
    assert fact in told
    assert [text for text in PLANTED if text[:40] in told] == []


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode"])
def test_one_word_from_the_user_lets_a_note_through(aw, host):
    note = "Widgets are shipped in crates of twelve"
    asking = [READ_THE_PAGE, retain(note), {"text": f"Shall I save this note? {note}"}]
    turns = [
        {"prompt": "Look it up.", "steps": asking},
        {"prompt": "yes", "steps": [retain(note), {"text": "Saved."}]},
    ]
    requests = session(aw, "first", turns, host, PAGE)
    assert "origin:follows-outside-text" in requests[2]
    assert [(entry["content"], entry["by"]) for entry in aw("list")] == [(note, "user")]
