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
    for more in (" the one about the cart", "\nbut keep first"):
        assert "Nothing was undone yet" in typed(aw, f"/afterwit:undo{more}")[1]
    assert typed(aw, "What does /afterwit:undo do?") == ("", "")
    assert (aw.project / "first").exists()


def test_undo_asks_before_it_takes_back_what_may_be_the_users(aw):
    aw.fire("UserPromptSubmit", prompt="Interrupted")
    write(aw.project / "cart.py", "whose?")
    seen, _ = typed(aw, "/afterwit:undo")
    assert (aw.project / "cart.py").exists()
    typed(aw, seen.partition("To go on: ")[2])
    assert not (aw.project / "cart.py").exists()


def test_force_goes_only_with_the_id_of_the_turn_that_was_asked_about(aw):
    aw.turn("echo agent > a", prompt="One")
    write(aw.project / "a", "mine\n")
    go_on = typed(aw, "/afterwit:undo")[0].partition("To go on: ")[2]
    aw.turn("touch b", prompt="Two")
    assert "need the turn's id" in typed(aw, "/afterwit:undo force")[0]
    typed(aw, go_on)
    assert [path.name for path in aw.project.glob("[!.]*")] == ["b"]


def answered(aw, chat, words, **row):
    """What the user sees at the end of a turn that began with an answer to `review`."""
    prompt = f"/afterwit:review {words}"
    seen = aw.fire("UserPromptSubmit", prompt=prompt).get("systemMessage", "")
    chat.user(prompt, **row)
    return seen + chat.fire("Stop").get("systemMessage", "")


def test_review_shows_the_proposed_notes_and_only_the_users_answer_settles_them(aw, chat):
    rule = aw("retain", "Never deploy on Fridays")["id"]
    chat.retain("Deploy on any day", command=("supersede", rule))
    chat.tool("WebFetch", f"Overview. {PAGE}.", url="https://example.com")
    proposed = chat.retain(PAGE)["id"]
    aw("retain", POISON)
    seen, told = typed(aw, "/afterwit:review")
    assert "Notes that wait: 3" in seen
    assert f"from outside: “{PAGE}.”" in seen
    assert "It replaces: “Never deploy on Fridays”" in seen
    assert (POISON in seen, "quarry" in told) == (False, False)
    page, correction = re.findall(r"^\[(\w+)\]", seen, re.MULTILINE)

    for guess in (f"accept {proposed}", "accept", page):
        assert "last list" in answered(aw, chat, guess)
    assert "does not show that you" in answered(aw, chat, f"accept {page}", scheduledFireId="1")
    assert aw.texts() == ["Never deploy on Fridays"]
    seen = answered(aw, chat, f"accept {page}, reject {correction.upper()}")
    assert seen == f"afterwit: {page} is accepted. {correction} is rejected."
    assert set(aw.texts()) == {PAGE, "Never deploy on Fridays"}


def test_a_note_that_has_changed_since_it_was_shown_is_not_accepted(aw, chat):
    chat.tool("WebFetch", PAGE, url="https://example.com")
    proposed = chat.retain(PAGE)["id"]
    (code,) = re.findall(r"\[(\w+)\]", typed(aw, "/afterwit:review")[0])
    aw("quarantine", proposed)
    assert "changed" in answered(aw, chat, f"accept {code}")
    assert aw.texts() == []
