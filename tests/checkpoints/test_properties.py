"""Random turns and random edits by the user."""

import os
import shutil
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import exactly

from afterwit.checkpoints.service import Checkpoints
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.system.errors import Clash

names = st.sampled_from(["a", "a", "b", "价 格", "-x\n*"])
paths = st.lists(names, min_size=1, max_size=3).map("/".join)
kinds = st.sampled_from(
    ["write", "write", "line", "line", "binary", "delete", "rename", "mode", "link", "folder"]
)
edits = st.lists(st.tuples(kinds, paths, paths, st.integers(0, 8)), max_size=4)


def clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_way(root, name):
    for parent in reversed(Path(name).parents[:-1]):
        if (root / parent).is_symlink() or not (root / parent).is_dir():
            clear(root / parent)
            (root / parent).mkdir()
    clear(root / name)
    return root / name


def edit(root, changes, mark):
    """Every line that is written says who wrote it, and is unlike any other."""
    for kind, name, other, number in changes:
        files = sorted(path for path, (mode, _) in exactly(root).items() if mode >> 12 == 0o10)
        some_file = root / files[number % len(files)] if files else None
        line = mark + os.urandom(6).hex().encode() + b"\n"
        if kind in ("write", "binary"):
            make_way(root, name).write_bytes(
                b"".join(b"%d %s" % (n, line) for n in range(9)) + b"\0" * (kind != "write")
            )
        elif kind == "link":
            make_way(root, name).symlink_to(other)
        elif kind == "folder":
            make_way(root, name).mkdir()
        elif not some_file:
            continue
        elif kind == "line":
            lines = some_file.read_bytes().splitlines(keepends=True)
            some_file.write_bytes(b"".join([*lines[:number], line, *lines[number + 1 :]]))
        elif kind == "mode":
            some_file.chmod([0o600, 0o755, 0o644][number % 3])
        elif kind == "delete":
            clear(some_file if number % 2 else root / some_file.relative_to(root).parts[0])
        else:
            moved = some_file.rename(root.parent / "moving")
            moved.rename(make_way(root, other))


def lines_of(state, mark):
    return {
        line
        for _, data in state.values()
        if isinstance(data, bytes)
        for line in data.splitlines()
        if mark in line
    }


def project(folder):
    root = Path(folder, "project").resolve()
    root.mkdir()
    return root, Checkpoints(
        Settings.load()._replace(home=Path(folder, "home")), Workspace(root), "s"
    )


@settings(max_examples=int(os.environ.get("EXAMPLES", 40)))
@given(edits, st.lists(edits, min_size=1, max_size=3))
def test_undoing_each_turn_gives_back_the_folder_as_it_was(first, turns):
    with tempfile.TemporaryDirectory() as folder:
        root, checkpoints = project(folder)
        edit(root, [("write", "b/b", "", 0), *first], b"user")
        states = []
        for number, changes in enumerate(turns):
            states.append(exactly(root))
            checkpoints.run(
                "prompt",
                partial(edit, root, [*changes, ("write", f"turn {number}", "", 0)], b"agent"),
            )
        for state in reversed(states):
            checkpoints.undo()
            assert exactly(root) == state


@settings(max_examples=int(os.environ.get("EXAMPLES", 40)))
@given(edits, st.lists(st.tuples(edits, edits), min_size=1, max_size=3), st.integers(0, 2), edits)
def test_redo_takes_back_any_undo_and_no_line_of_the_users_is_out_of_reach(
    first, rounds, which, meanwhile
):
    with tempfile.TemporaryDirectory() as folder:
        root, checkpoints = project(folder)
        edit(root, [("write", "a", "", 0), ("write", "b/b", "", 0), *first], b"user")
        for number, (agents, users) in enumerate(rounds):
            checkpoints.run(
                "prompt",
                partial(edit, root, [*agents, ("write", f"turn {number}", "", 0)], b"agent"),
            )
            edit(root, users, b"user")
        turn, present = checkpoints.listing()[which % len(rounds)].checkpoint.id, exactly(root)
        with suppress(Clash):
            undone = checkpoints.undo(turn)
            # Only a turn that renamed a file of the user's takes that file's lines with it.
            moved = any(kind == "rename" for agents, _ in rounds for kind, *_ in agents)
            assert moved or lines_of(present, b"user") <= lines_of(exactly(root), b"user"), undone
            checkpoints.redo()
        assert exactly(root) == present

        checkpoints.undo(turn, force=True)
        checkpoints.redo()
        assert exactly(root) == present

        checkpoints.undo(turn, force=True)
        edit(
            root,
            [*meanwhile, ("write", f"turn {len(rounds) - 1 - which % len(rounds)}", "", 0)],
            b"later",
        )
        later = lines_of(exactly(root), b"later")
        checkpoints.redo(force=True)
        reachable = lines_of(exactly(root), b"later")
        checkpoints.undo(turn, force=True)
        assert later <= reachable | lines_of(exactly(root), b"later")


@settings(max_examples=int(os.environ.get("EXAMPLES", 15)))
@given(st.lists(edits, min_size=2, max_size=3), st.sampled_from(["", "a", "b", "turn*"]))
def test_undoing_a_file_and_then_all_turns_at_once_is_exact_with_ignored_files_too(turns, rule):
    with tempfile.TemporaryDirectory() as folder:
        root, checkpoints = project(folder)
        edit(root, [("write", "a", "", 0), ("write", "b/b", "", 0)], b"user")
        (root / ".git/info").mkdir(parents=True)
        (root / ".git/info/exclude").write_text(f"{rule}\n!{rule}/\n" if rule else "")
        before = exactly(root)
        for number, changes in enumerate(turns):
            changes = [*changes, ("write", f"turn {number}", "", 0)]
            checkpoints.run("prompt", partial(edit, root, changes, b"agent"))
        after = exactly(root)
        first = checkpoints.listing()[-1].checkpoint.id

        checkpoints.undo(paths=[root / f"turn {len(turns) - 1}"])
        checkpoints.undo(first, with_later=True)
        assert exactly(root) == before
        checkpoints.redo()
        checkpoints.redo()
        assert exactly(root) == after
