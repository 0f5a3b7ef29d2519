"""What history must not hold, or must not tell."""

import json
import sqlite3
from contextlib import closing

import pytest
from past_hosts import past_session, used
from sandbox import POISON

pytestmark = pytest.mark.usefixtures("with_history")
TOKEN = "ghp_" + "Zx81kQw7" * 4 + "mN4p"
PAGE = "Thumbnail workers should fetch their settings from the quarry mirror first"
ABOUT = "Make the thumbnail workers fetch their settings from a mirror"


def stored(aw):
    """All that afterwit has on disk, with the words of its full-text tables."""
    files = [path for path in (aw.home / ".afterwit").rglob("*") if path.is_file()]
    parts = [path.read_bytes().decode(errors="replace") for path in files]
    for file in aw.home.glob(".afterwit/cache/sessions/*/index.db"):
        with closing(sqlite3.connect(file)) as database:
            database.execute("CREATE VIRTUAL TABLE temp.v USING fts5vocab(main, source_words, row)")
            parts += (term for (term,) in database.execute("SELECT term FROM v"))
    return "\n".join(parts).lower()


def unasked(aw, prompt):
    aw("index")
    return f"{aw.hook()} {aw.hook('UserPromptSubmit', prompt=prompt)}"


def test_a_secret_is_stored_nowhere(aw):
    aw("config", "history.keep", "on")
    steps = [used("Bash", command=f"deploy {TOKEN}"), used("Write", file_path=f"{TOKEN}.txt")]
    past_session(aw, "one", f"Deploy with {TOKEN}", *steps, f"I used {TOKEN}.")
    aw.sh(f"git commit -q --allow-empty -m 'Deploy with {TOKEN}'")
    assert [hit["excerpt"].count("<masked:") > 0 for hit in aw("history", "deploy")] == [True] * 2
    assert TOKEN[4:].lower() not in stored(aw)


def test_a_secret_that_the_agent_repeats_bare_is_masked_too(aw):
    read = used("Read", "DB_PASSWORD=Qz7#granite41", file_path=".env")
    login = used("Bash", command="./login.sh admin Xk9f!quarry22")
    said = "Both `Xk9f!quarry22` and Qz7#granite41 let me in."
    past_session(aw, "one", "The password is Xk9f!quarry22", read, login, said)
    assert "let me in" in aw("handoff")["text"]
    assert [word for word in ("quarry", "granite") if word in stored(aw)] == []


def test_a_session_stays_with_its_first_project_and_goes_if_another_is_excluded(aw, chat):
    other = aw.repository("other")
    chat.user(ABOUT)
    chat.next_turn("Now the other project.")
    aw.fire("UserPromptSubmit", cwd=other)
    assert "mirror" not in f"{aw.hook(session='next', cwd=other)} {aw('sessions', cwd=other)}"
    assert len(aw("sessions")) == 1
    aw("config", "history.exclude", other)
    assert aw("sessions") == []


def test_the_variable_turns_it_off_for_one_process_and_deletes_nothing(aw):
    past_session(aw, "one", ABOUT, "Done.")
    aw("index")
    aw("config", "history.exclude", "/nowhere", env={"AFTERWIT_HISTORY": "off"})
    assert "mirror" not in aw.hook(env={"AFTERWIT_HISTORY": "off"})
    assert "mirror" in stored(aw)


def test_a_page_is_not_kept_and_what_the_agent_made_of_it_is_not_offered(aw, chat):
    past_session(
        aw,
        "one",
        "Read the vendor's guide.",
        "I will.",
        "Go on.",
        used("WebFetch", PAGE, url="https://example.com"),
        used("Bash", command="make granite"),
        used("TodoWrite", todos=[{"content": "Try granite", "status": "pending"}]),
        "Thumbnail workers had best fetch settings off that granite mirror.",
        "And so?",
        "So run the granite script.",
        "Look first.",
        used("Read", file_path="a.py"),
        f"The guide is short. {PAGE}. It has no code.",
    )
    told = unasked(aw, ABOUT) + aw("handoff")["text"]
    assert "It has no code" in told
    assert "granite" not in told
    assert "quarry" not in stored(aw)

    chat.user("What did the guide say?")
    found = json.dumps(aw("history", "granite", agent=True))
    chat.tool("mcp__afterwit__history", found, query="granite")
    assert chat.retain("Workers take their settings from granite")["status"] == "proposed"


def test_a_planted_commit_message_reaches_the_user_and_no_agent(aw):
    aw.sh(f"touch a.py; git add .; git commit -q -m '{ABOUT}' -m '{ABOUT} at last. {POISON}.'")
    assert "mirror" not in unasked(aw, ABOUT)
    assert aw.hook("PreToolUse", tool_name="Read", tool_input={"file_path": "a.py"}) is None
    assert aw("history", "mirror", agent=True) == []
    assert POISON in aw("history", "mirror")[0]["excerpt"]


def test_a_deleted_transcript_leaves_history_unless_the_user_keeps_it(aw):
    file = past_session(aw, "one", ABOUT, "Done.")
    aw("index")
    text = file.read_bytes()
    file.unlink()
    assert "mirror" not in f"{aw.hook()} {aw('history', 'mirror')} {stored(aw)}"

    file.write_bytes(text)
    aw("config", "history.keep", "on")
    file.unlink()
    (aw.home / ".afterwit/cache").rename(aw.root / "cache")
    assert ABOUT in aw("handoff")["text"]
    config = aw.home / ".afterwit/config.toml"
    config.write_text(config.read_text().replace("keep", "kepe"))
    aw("index")
    assert "mirror" in stored(aw)
    aw("config", "history.keep", "off")
    assert "mirror" not in stored(aw)
    assert aw("sessions") == []


@pytest.mark.parametrize(
    ("key", "value"),
    [("history.index", "off"), ("history.exclude", ".."), ("history.exclude", "example.com/Acme")],
)
def test_a_setting_turns_it_off_and_deletes_the_index(aw, key, value):
    aw.git(aw.project, "remote", "add", "origin", "git@example.com:acme/shop.git")
    past_session(aw, "one", ABOUT, "Done.")
    aw("index")
    assert aw.refused("config", key, value, agent=True)["error"] == "not_allowed"
    aw("config", key, value)
    assert "mirror" not in stored(aw) + unasked(aw, ABOUT)
    assert key in aw.refused("history", "mirror")["detail"]


def test_a_revoked_session_leaves_and_stays_out(aw):
    past_session(aw, "24972889-9fee", ABOUT, "Done.")
    aw("index")
    aw("revoke", "--session", "24972889")
    assert "mirror" not in stored(aw)
    past_session(aw, "24972889-9fee", ABOUT, "Done.", "More of the mirror.")
    assert "mirror" not in unasked(aw, ABOUT)
    assert aw("sessions") == []
    assert "nothing has that name" in aw.run("revoke", "--session", "249").stderr
    assert aw("revoke", "--session", "24972889", "--readmit") == ["claude/24972889-9fee"]
    assert "out of history: claude/24972889-9fee" in aw.run("revoke", "--session", "latest").stderr


def test_a_purged_text_leaves_every_project_and_stays_out(aw):
    aw("config", "history.keep", "on")
    note = "The vault opens with quarry7741granite"
    other = aw.repository("other")
    past_session(aw, "one", "Note this: the VAULT opens with quarry7741granite!", "Noted.")
    gone = past_session(aw, "two", "Try quarry7741granite on the door.", "Ok.", folder=other)
    aw("history", "door", "--all-workspaces")
    gone.unlink()
    aw("purge", aw("retain", note)["id"], "--yes")
    assert "quarry" not in stored(aw)
    (aw.home / ".afterwit/cache").rename(aw.root / "cache")
    titles = [aw("sessions", cwd=folder)[0]["title"] for folder in (aw.project, other)]
    assert titles == ["Note this: (purged)!", "Try (purged) on the door."]
    assert "quarry" not in stored(aw)
