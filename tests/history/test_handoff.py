import pytest
from past_hosts import past_session, used
from sandbox import eventually

pytestmark = pytest.mark.usefixtures("with_history")
TODOS = [
    {"content": "Move the tables", "status": "completed"},
    {"content": "Drop the old column", "status": "pending"},
]


def test_a_handoff_has_what_another_agent_needs_within_any_budget(aw):
    past_session(
        aw,
        "work",
        "Move the cart to Postgres.",
        "Shall I keep the old table?",
        "yes",
        used("Edit", file_path=str(aw.project / "cart.py")),
        used("Edit", failed=True, file_path=str(aw.project / "refused.py")),
        used("Read", file_path=str(aw.project / "read.py")),
        used("Bash", command="make migrate 2>&1 | tail -5"),
        used("Bash", "2 failed", command="make lint | tail"),
        used("Bash", failed=True, command="make seed"),
        used("Bash", command="ls src"),
        used("TodoWrite", todos=TODOS),
        "The tables are moved.",
    )
    handoff = aw("handoff")
    assert handoff["session"] == "claude/work"
    assert handoff["text"].splitlines()[2:-1] == [
        "Session claude/work, until 2026-03-01 12:00, on the branch topic",
        "## Goal",
        "Move the cart to Postgres.",
        "## Where it stopped",
        "agent: The tables are moved.",
        "## Left to do",
        "- Drop the old column",
        "## What the user decided and asked for",
        "- yes (to: Shall I keep the old table?)",
        "## Files changed",
        "- cart.py",
        "## Commands that worked",
        "- make migrate",
    ]
    past_session(aw, "wordy", *["日本語のとても長い文です。" * 200] * 40, day=2)
    for tokens in (100, 300, 1000):
        assert len(aw("handoff", "--max-tokens", tokens)["text"].encode()) <= 4 * tokens


def test_it_knows_the_shells_changes_the_undone_turns_and_the_notes(aw, chat):
    chat.user("Add a cart. Carts expire after a day.")
    aw.sh("touch cart.py")
    chat.tool("Bash", "", command="touch cart.py")
    chat.retain("Carts expire after a day")
    chat.next_turn("Add a basket.")
    aw.sh("touch basket.py")
    chat.fire("Stop")
    aw("undo")
    text = aw("handoff")["text"]
    assert "## Files changed\n- cart.py\n## Commands" in text
    assert "- Changes to basket.py\n## Notes it saved\n- Carts expire after a day (" in text
    assert "has no answer: Add a basket." in text


def test_a_new_session_gets_the_last_ones_card_and_a_compacted_one_its_own(aw, chat):
    past_session(aw, "older", "Tidy the docs.", "Done.")
    aw("index")
    assert "- Goal: Tidy the docs." in aw.hook(session="first")
    chat.user("Move the cart to Postgres.")  # No turn has ended, so no index has this.
    chat.tool("TodoWrite", "Ok.", todos=TODOS)
    card = aw.hook(session="second")
    assert "- Goal: Move the cart to Postgres.\n" in card
    assert "- Left: Drop the old column\n" in card
    past_session(aw, "newer", "Rename things.", "Done.")
    own = aw.hook(source="compact")
    assert "Where this session stopped" in own
    assert "Move the cart" in own
    assert "Goal" not in aw.hook(session="elsewhere", cwd=aw.repository("other"))


def test_set_up_indexes_every_project_in_the_background(aw):
    past_session(aw, "one", "Tidy the docs.", "Done.", folder=aw.repository("other"))
    aw("setup", "claude", "--no-models")
    indexes = aw.home / ".afterwit/cache/sessions"
    eventually(lambda: any(b"Tidy" in file.read_bytes() for file in indexes.glob("*/index.db")))


def test_an_order_of_the_users_is_no_planted_instruction(aw):
    past_session(aw, "one", "Create greet.py and run it.", "Done.")
    assert "## Goal\nCreate greet.py and run it.\n" in aw("handoff")["text"]


def test_an_agent_is_handed_a_killed_session_and_its_own_by_name(aw, chat):
    chat.user("Move the cart to Postgres.")
    codex = {"CODEX_THREAD_ID": "t"}
    assert aw("handoff", env=codex)["session"] == "claude/s"
    assert aw.refused("handoff", agent=True)["error"] == "unknown_id"
    chat.user("And the tax.")
    assert "And the tax." in aw("handoff", "claude/s", agent=True)["text"]


def test_the_session_of_a_removed_worktree_stays_the_projects(aw):
    aw.sh("git worktree add -q ../apart")
    file = past_session(aw, "s", "Tidy the docs.", "Done.", folder=aw.root / "apart")
    aw.fire("SessionEnd", cwd=aw.root / "apart", transcript_path=str(file))
    aw.sh("git worktree remove --force ../apart")
    assert aw("handoff")["session"] == "claude/s"
