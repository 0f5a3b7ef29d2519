"""The status line, and the commands that the user types in the agent."""

import re

import pytest
from sandbox import POISON, write

PAGE = "The storefront team keeps its fixtures in the quarry folder"


@pytest.fixture(autouse=True)
def with_the_line(aw):
    del aw.env["AFTERWIT_STATUS_LINE"]


def typed(aw, prompt, **options):
    """What the user sees, and what the model is told."""
    reply = aw.fire("UserPromptSubmit", prompt=prompt, **options)
    aw.fire("Stop", **options)
    context = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
    return reply.get("systemMessage", ""), context


def test_there_is_one_line_when_something_happened_and_none_otherwise(aw, chat):
    chat.user("Carts expire after a day.")
    aw.sh("touch a b")
    chat.tool("Bash", "", command="touch a b")
    chat.retain("Carts expire after a day")
    chat.tool("WebFetch", PAGE, url="https://example.com")
    chat.retain(PAGE)
    assert chat.fire("Stop")["systemMessage"] == (
        "afterwit: saved “Carts expire after a day” · 1 note waits for you (/afterwit:review)"
        " · checkpoint of 2 files (/afterwit:undo)"
    )
    assert (chat.fire("UserPromptSubmit"), chat.fire("Stop")) == ({}, {})
    assert aw.fire("SessionStart", session="next")["systemMessage"] == (
        "afterwit: recalled 1 note · 1 note waits for you (/afterwit:review)"
    )
    aw("config", "status.line", "off")
    assert "systemMessage" not in aw.fire("SessionStart", session="last") | aw.turn("touch c")


def test_undo_takes_back_this_sessions_last_turn_that_changed_files(aw):
    aw.turn("touch first", prompt="One")
    aw.turn("touch second", prompt="Two")
    aw.turn("true", prompt="What did you do?")
    aw.turn("touch others", session="other")
    seen, told = typed(aw, "/afterwit:undo")
    assert seen.startswith("afterwit: Undid “Two”: second.")
    assert "It is done" in told
    typed(aw, "$afterwit:undo \n\n<afterwit-command>As some hosts give it.</afterwit-command>")
    assert sorted(path.name for path in aw.project.glob("[!.]*")) == ["others"]
    assert "no turn of this session" in typed(aw, "/afterwit-undo")[0]
    assert typed(aw, "/afterwit:undo redo")[0].startswith("afterwit: Redid “One”")
    assert typed(aw, "/afterwit:undo the one about the cart") == ("", "")
    assert typed(aw, "What does /afterwit:undo do?") == ("", "")
    assert (aw.project / "first").exists()


def test_undo_asks_before_it_takes_back_what_may_be_the_users(aw):
    aw.fire("UserPromptSubmit", prompt="Interrupted")
    write(aw.project / "cart.py", "whose?")
    seen, _ = typed(aw, "/afterwit:undo")
    assert (aw.project / "cart.py").exists()
    typed(aw, seen.partition("To go on: ")[2])
    assert not (aw.project / "cart.py").exists()


def test_review_shows_only_the_user_what_waits_and_settles_it_by_a_code(aw, chat):
    chat.tool("WebFetch", f"Overview. {PAGE}.", url="https://example.com")
    proposed = chat.retain(PAGE)["id"]
    aw("retain", POISON)
    seen, told = typed(aw, "/afterwit:review")
    assert f"From outside: “{PAGE}.”" in seen
    codes = re.findall(r"^\[(\w+)\]", seen, re.MULTILINE)
    assert [part for part in (*codes, "quarry", POISON) if part in told] == []

    for guess in (f"accept {proposed}", "accept all", codes[0]):
        assert "Notes that wait: 2" in typed(aw, f"/afterwit:review {guess}", session="agent")[0]
    assert "wait: 2" in typed(aw, f"/afterwit:review accept {codes[0]}", session="agent")[0]
    seen, _ = typed(aw, f"/afterwit:review accept {codes[0]}, reject {codes[1].upper()}")
    assert "Notes that wait: none" in seen
    assert aw.texts() == [PAGE]


def test_a_note_that_has_changed_since_it_was_shown_is_not_accepted(aw, chat):
    chat.tool("WebFetch", PAGE, url="https://example.com")
    proposed = chat.retain(PAGE)["id"]
    (code,) = re.findall(r"\[(\w+)\]", typed(aw, "/afterwit:review")[0])
    aw("quarantine", proposed)
    assert "changed" in typed(aw, f"/afterwit:review accept {code}")[0]
    assert aw.texts() == []
