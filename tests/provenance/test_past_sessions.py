"""Sessions from before set-up, which no hook has seen."""

import pytest
from past_hosts import LESSON, SAID, claude, codex, cursor, gemini, older_gemini, opencode
from sandbox import write


@pytest.mark.parametrize("lay", [claude, codex, gemini, older_gemini, opencode, cursor])
def test_each_hosts_are_found_for_their_own_project_alone(aw, lay):
    lay(aw.home, aw.project)
    write(aw.home / ".local/share/devin/cli/sessions.db", "No database")
    write(aw.home / ".codex/sessions/rollout-broken-file.jsonl", "[")
    other = aw.repository("other")
    assert (aw("extract", "--all", cwd=other), aw("dream", "--task", cwd=other)) == ([], {})
    assert SAID in str(aw("dream", "--task")["messages"])
    (entry,) = aw("extract", "--latest")
    assert (entry["content"], aw("verify", entry["id"])["verdict"]) == (LESSON, "verified")


def test_an_older_gemini_chat_can_be_named(aw):
    older_gemini(aw.root, aw.project)
    (file,) = aw.root.glob(".gemini/**/*.json")
    assert aw("extract", "--transcript", file)[0]["source_session"] == "gemini/abcdef12-3"


@pytest.mark.parametrize(
    ("place", "counts"), [("src", True), (".claude/worktrees/gone", True), ("vendor/gone", False)]
)
def test_a_subfolder_and_a_deleted_worktree_are_the_projects_and_another_deleted_folder_is_not(
    aw, place, counts
):
    (aw.project / "src").mkdir()
    claude(aw.home, aw.project / place)
    assert aw.texts("extract", "--all") == ([LESSON] if counts else [])


def test_a_dream_with_no_model_proposes_their_plain_lessons(aw):
    codex(aw.home, aw.project)
    aw("dream", cwd=aw.home)
    assert aw.texts("list", "--status", "proposed") == [LESSON]
