import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sandbox import SCRIPTS, eventually, tree, write

from afterwit.code.first_build import start_first_build
from afterwit.code.paths import IndexPaths
from afterwit.system.locking import locked

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links or modes")


@pytest.fixture
def database(aw, put):
    put({"a.py": "needle\n"})
    aw.git(aw.project, "add", "-A")
    aw.git(aw.project, "commit", "-qm", "Add a")
    return aw.project / ".agent/memory.db"


def run_sql(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    "ignore", [None, "/.gitignore\n/PROJECT_MEMORY.md\n", "# Another tool's\n"]
)
def test_git_status_is_as_it_was(aw, put, found, database, ignore):
    if ignore:
        put({".agent/.gitignore": ignore, ".agent/theirs.md": "x\n"})
    before = aw.git(aw.project, "status", "--porcelain", "-uall")
    assert found("needle") == ["a.py"]
    assert aw.git(aw.project, "status", "--porcelain", "-uall") == before
    assert database.exists() == (ignore != "# Another tool's\n")


@pytest.mark.parametrize("damage", ["cut short", "empty", "old", "no table", "bad pages"])
def test_an_old_or_damaged_index_is_rebuilt(aw, found, database, damage):
    aw("index")
    whole = database.read_bytes()
    if script := {"old": "PRAGMA user_version = 1", "no table": "DROP TABLE afterwit_body"}.get(
        damage
    ):
        run_sql(database, script)
    else:
        bad_pages = whole[:8192].ljust(len(whole), b"\xff")
        write(database, {"cut short": whole[:5000], "empty": b""}.get(damage, bad_pages))
    damaged = database.read_bytes()
    assert found("needle") == ["a.py"]
    assert database.read_bytes() != damaged


@pytest.mark.parametrize(
    "how", ["sqlite", "write-ahead", "no sqlite", "moved in later", "no sqlite, later"]
)
def test_another_tools_database_is_left_intact(aw, found, database, how):
    if how.endswith("later"):
        aw("index")
    if how.startswith("no sqlite"):
        write(database, "{}")
    else:
        run_sql(
            database,
            "PRAGMA journal_mode = WAL;" * (how == "write-ahead")
            + "CREATE TABLE chunks (path, text);",
        )
    before = tree(database.parent)
    assert found("needle") == ["a.py"]
    assert aw("index")["read"] == 0
    assert tree(database.parent) == before


def test_an_index_that_came_with_a_clone_is_neither_believed_nor_changed(aw, found, database):
    write(aw.root / "outside.py", "needle\n")
    aw("index")
    run_sql(database, "UPDATE afterwit_files SET path = CAST('../outside.py' AS BLOB)")
    assert "../outside.py" not in found("needle")
    aw.git(aw.project, "add", "-f", ".agent")
    aw.git(aw.project, "commit", "-qm", "Add the index")
    aw.git(aw.root, "clone", "-q", aw.project, "clone")
    assert found("needle", cwd=aw.root / "clone") == ["a.py"]
    assert aw.git(aw.root / "clone", "status", "--porcelain") == ""


@on_posix
@pytest.mark.parametrize(
    "link", [".agent", ".agent/memory.db", ".agent/memory.db-journal", ".agent/.gitignore"]
)
def test_nothing_is_written_through_a_link(aw, found, database, link):
    outside = aw.folder("outside")
    (aw.project / link).parent.mkdir(exist_ok=True)
    (aw.project / link).symlink_to(outside if link == ".agent" else outside / "target")
    assert found("needle") == ["a.py"]
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("place", [".agent", "../home of user/.afterwit/cache"])
def test_a_search_answers_where_the_index_cannot_be_made(put, found, database, place):
    put({place: "A file, where a folder should be\n"})
    assert found("needle") == ["a.py"]


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() == 0, reason="needs modes that bind")
def test_a_project_that_became_read_only_gets_fresh_answers(aw, put, found, database):
    aw("index")
    put({"b.py": "needle\n"})
    aw.sh("chmod -R a-w .")
    try:
        assert found("needle") == ["a.py", "b.py"]
    finally:
        aw.sh("chmod -R u+w .")


def test_many_at_once_all_get_answers(aw, put, found):
    put({f"f{number}.py": f"word{number}\n" for number in range(200)})
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(found, [f"word{n}" for n in range(4)])) == [
            [f"f{n}.py"] for n in range(4)
        ]
    assert aw("index") == {"files": 200, "read": 0, "removed": 0}


@pytest.mark.parametrize("size", [0, 100_000])
def test_a_killed_build_is_finished_by_the_next(aw, put, found, database, size):
    put({f"f{number}.py": f"word{number} = 1\n" * 50 for number in range(1500)})
    with subprocess.Popen(
        [shutil.which("afterwit", path=SCRIPTS), "index"], cwd=aw.project, env=aw.env
    ) as build:
        eventually(lambda: database.exists() and database.stat().st_size >= size)
        build.kill()
    assert found("word1499", "--limit", "1") == ["f1499.py"]
    assert aw("index")["files"] == 1501
    assert aw.git(aw.project, "status", "--porcelain", ".agent") == ""


def test_the_first_build_is_started_once_and_never_waited_for(aw, database):
    home = aw.home / ".afterwit"
    paths = IndexPaths.of(home, aw.project)
    paths.make()
    with locked(paths.lock):
        assert not start_first_build(home, aw.drive, aw.project)
    assert start_first_build(home, aw.drive, aw.project)
    eventually(paths.built.exists)
    assert aw("index") == {"files": 1, "read": 0, "removed": 0}
    assert not start_first_build(home, aw.drive, aw.project)


def test_the_first_prompt_starts_the_build_unless_that_is_turned_off(aw, database):
    aw("config", "code.index", "off")
    aw.fire("UserPromptSubmit", session="one")
    assert not IndexPaths.of(aw.home / ".afterwit", aw.project).folder.exists()
    aw("config", "code.index", "on")
    aw.fire("UserPromptSubmit", session="two")
    eventually(database.exists)
    assert aw.git(aw.project, "status", "--porcelain") == ""


def test_a_refused_build_is_not_tried_at_every_prompt(aw):
    home = aw.home / ".afterwit"
    assert start_first_build(home, aw.project, aw.project)
    eventually(IndexPaths.of(home, aw.project).failed.exists)
    assert not start_first_build(home, aw.project, aw.project)


def test_the_hook_loads_nothing_slow_to_ask(aw):
    loaded = aw.program(
        sys.executable, "-c", "import sys, afterwit.code.first_build; print(*sys.modules)"
    ).stdout
    assert "afterwit.code.first_build" in loaded
    assert {"sqlite3", "click", "afterwit.screen", "afterwit.search"}.isdisjoint(loaded.split())


@pytest.mark.parametrize("mode", ["private", "branch"])
def test_the_index_is_no_part_of_a_turn(aw, database, mode):
    aw("config", "checkpoints.mode", mode)
    aw.turn("afterwit index")
    assert aw("checkpoints") == []
    aw.turn(
        "echo more >> a.py; afterwit index; rm .agent/.gitignore; echo > .agent/memory.db-journal"
    )
    assert [checkpoint["files"] for checkpoint in aw("checkpoints")] == [["a.py"]]
    assert aw.git(aw.project, "ls-files") == "a.py\n"
