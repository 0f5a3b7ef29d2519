"""Project notes outlive what git does to the work tree, and not what a person does to them."""

import pytest
from sandbox import write

COMMITTED = "# Notes\n\n- [2026-01-05] Use npm\n"


@pytest.fixture
def shared(aw):
    file = write(aw.project / "PROJECT_MEMORY.md", COMMITTED)
    aw.sh("git add -A; git commit -qm Notes")
    return file


def test_private_notes_outlive_git_clean_and_a_move(aw):
    first = aw("retain", "Port 8080", "--to", "project")
    aw.sh("git clean -fdxq")
    aw.project = aw.project.rename(aw.root / "moved")
    assert [entry["id"] for entry in aw("list")] == [first["id"]]
    aw("retain", "Use make", "--to", "project")
    assert "8080" in (aw.project / ".agent/PROJECT_MEMORY.md").read_text()
    assert aw.git(aw.project, "status", "--porcelain") == ""


def test_private_notes_written_by_another_tool_outlive_it_too(aw):
    write(aw.project / ".agent/PROJECT_MEMORY.md", COMMITTED)
    aw.hook()
    aw.sh("git clean -fdxq")
    assert aw.texts() == ["Use npm"]


@pytest.mark.parametrize(
    "script",
    [
        "git reset -q --hard",
        "git checkout -q -- .",
        "git stash -q",
        "git commit -qam More; git reset -q --hard HEAD~",
    ],
)
def test_uncommitted_lines_outlive_git_and_the_next_write_puts_them_back(aw, shared, script):
    aw("supersede", aw("list")[0]["id"], "Use pnpm")
    aw.sh(script)
    assert aw.texts() == ["Use pnpm"]
    assert shared.read_text() == COMMITTED
    aw("retain", "Port 8080")
    assert shared.read_text().count("Use pnpm") == 1
    assert aw.texts() == ["Port 8080", "Use pnpm"]


def test_an_untracked_root_file_is_not_made_again_but_its_notes_stay(aw):
    shared = write(aw.project / "PROJECT_MEMORY.md", "# Notes\n")
    entry = aw("retain", "Port 8080")
    aw.sh("git clean -fdq")
    assert "Port 8080" in aw.hook()
    aw("retract", entry["id"])
    assert aw.texts() == []
    assert not shared.exists()


def test_the_notes_of_a_removed_worktree_stay(aw, shared):
    aw.sh("git worktree add -q ../side")
    aw("retain", "Port 8080", cwd=aw.root / "side")
    aw.sh("git worktree remove --force ../side")
    assert "Port 8080" in aw.texts()


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_line_that_a_person_rewords_or_deletes_does_not_come_back(aw, shared, is_committed):
    aw("retain", "Port 8080")
    if is_committed:
        aw.sh("git commit -qam More")
    write(shared, shared.read_text().replace("8080", "9090"))
    assert set(aw.texts()) == {"Use npm", "Port 9090"}
    aw("retain", "Use make")
    write(shared, COMMITTED)
    assert aw.texts() == ["Use npm"]
    aw.sh("git commit -qam Less --allow-empty; git reset -q --hard")
    assert aw.texts() == ["Use npm"]


def test_a_note_that_is_committed_on_a_branch_travels_with_it(aw, shared):
    aw.sh("git checkout -qb side")
    aw("retain", "Port 8080")
    aw.sh("git commit -qam More; git checkout -q -")
    assert aw.texts() == ["Use npm"]


def test_a_purge_reaches_the_copy(aw, shared):
    entry = aw("retain", "The quokka is ours")
    aw.sh("git reset -q --hard")
    aw("purge", entry["id"], "--yes")
    assert b"quokka" not in aw.stored()
