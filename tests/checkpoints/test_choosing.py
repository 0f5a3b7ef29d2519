"""Undoing some files of a turn, or several turns at once."""

import time

import pytest
from sandbox import exactly, tree, write

from afterwit.checkpoints.service import Checkpoints
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace


def ids(aw):
    return [turn["id"] for turn in reversed(aw("checkpoints"))]


def test_some_files_are_undone_and_the_rest_can_follow(aw):
    write(aw.project / "src/a", "old\n")
    before = exactly(aw.project)
    aw.turn("mkdir -p docs/x; echo new | tee src/a src/b docs/x/c top")
    after = exactly(aw.project)
    (turn,) = ids(aw)

    assert aw("undo", "--dry-run", "--", "top")["files"] == ["top"]
    undone = aw("undo", "--", "a", "../docs/", cwd=aw.project / "src")
    assert (undone["id"], undone["files"]) == (turn, ["docs/x/c", "src/a"])
    assert not (aw.project / "docs").exists()
    assert aw("diff")["files"] == aw("checkpoints")[0]["files"] == ["src/b", "top"]
    aw("undo", turn)
    assert exactly(aw.project) == before

    assert aw("redo")["files"] == ["src/b", "top"]
    aw("redo", turn)
    assert (exactly(aw.project), ids(aw)) == (after, [turn])


def test_a_clash_in_another_file_does_not_matter(aw):
    aw.turn("echo agent | tee a b")
    aw.turn("echo later > c")
    write(aw.project / "b", "mine\n")
    aw("undo", ids(aw)[0], "--", aw.project / "a")
    assert tree(aw.project) == {"b": b"mine\n", "c": b"later\n"}


def test_a_path_that_the_turn_did_not_change_is_refused(aw):
    aw.turn("echo a > a")
    aw.turn("echo b > b")
    assert ids(aw)[0] in aw.refused("undo", "--", "b", "a")["detail"]
    assert aw.refused("undo", "--", "../b")["error"] == "bad_input"
    for words in (["--"], ["--", ""], [ids(aw)[1], "b"], [ids(aw)[1], "--to", ids(aw)[0]]):
        assert aw.run("undo", *words).returncode == 2
    assert aw.refused("undo", "--to", "")["error"] == "unknown_id"
    assert sorted(tree(aw.project)) == ["a", "b"]


@pytest.mark.parametrize("mode", ["private", "branch"])
def test_undo_to_takes_back_a_turn_and_all_later_ones_and_one_redo_returns_them(aw, mode):
    aw("config", "checkpoints.mode", mode)
    aw.turn("echo 1 > a")
    before = (exactly(aw.project), aw.git(aw.project, "rev-parse", "HEAD"))
    aw.turn("echo 2 > a; mkdir d; echo x > d/x")
    aw.turn("echo 3 > a; rm -r d; echo file > d")
    after = (exactly(aw.project), aw.git(aw.project, "rev-parse", "HEAD"))
    first, second, third = ids(aw)

    undone = aw("undo", "--to", second)
    assert (undone["id"], undone["later"], undone["files"]) == (second, [third], ["a", "d"])
    assert (exactly(aw.project), aw.git(aw.project, "rev-parse", "HEAD")) == before
    assert ids(aw) == [first]
    aw("redo")
    assert (exactly(aw.project), aw.git(aw.project, "rev-parse", "HEAD")) == after


def test_undo_to_changes_nothing_if_any_of_its_turns_clashes(aw):
    aw.turn("echo agent > a")
    aw.turn("echo agent > b")
    write(aw.project / "a", "mine\n")
    assert aw.refused("undo", "--to", ids(aw)[0])["error"] == "clash"
    assert sorted(tree(aw.project)) == ["a", "b"]
    aw("undo", "--to", ids(aw)[0], "--", "b")
    assert tree(aw.project) == {"a": b"mine\n"}


def test_a_clock_that_is_set_back_changes_no_order(aw, monkeypatch):
    settings = Settings.load()._replace(home=aw.home / ".afterwit")
    turns = Checkpoints(settings, Workspace(aw.project), "s")
    real_time = time.time

    def set_back(hours):
        monkeypatch.setattr(time, "time", lambda: real_time() - hours * 3600)

    for hours in range(3):
        set_back(hours)
        turns.run("prompt", lambda hours=hours: write(aw.project / "a", f"{hours}"))
    for hours, left in ((3, b"1"), (4, b"0")):
        set_back(hours)
        turns.undo()
        assert tree(aw.project) == {"a": left}
    turns.redo()
    assert tree(aw.project) == {"a": b"1"}
