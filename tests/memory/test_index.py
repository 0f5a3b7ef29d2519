import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import POISON, write

from afterwit.config.settings import Settings
from afterwit.memory.model.actor import USER
from afterwit.memory.service import Memory

LINES = [
    "- alpha",
    "- beta",
    "- alpha beta",
    "  - nested alpha",
    "prose beta",
    "",
    "```",
    f"- {POISON}",
]


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(LINES), max_size=8), min_size=2, max_size=4))
def test_an_index_kept_up_edit_by_edit_equals_a_fresh_one(versions):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()

        def seen(home):
            memory = Memory(Settings.load(root / "drive")._replace(home=root / home), None, USER)
            answers = (
                memory.entries(),
                memory.prime(),
                sorted(entry.id for entry in memory.recall("alpha", limit=99)),
            )
            return *answers, memory.quarantine_digest(), memory.notices

        for at, lines in enumerate(versions):
            write(root / "next", "\n".join(lines)).replace(write(root / "drive/MEMORY.md", ""))
            assert seen("kept") == seen(f"fresh{at}")


def garbage(path):
    path.write_bytes(b"not a database" * 500)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:4200])


def pages_overwritten(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


def from_the_future(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")


def table_dropped(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("DROP TABLE words")


@pytest.mark.parametrize(
    "damage", [garbage, cut_short, pages_overwritten, from_the_future, table_dropped, Path.unlink]
)
def test_a_damaged_cache_rebuilds_itself(aw, damage):
    aw("retain", "Deploys go out on Fridays")
    damage(aw.cache)
    assert aw.texts("recall", "deploys") == ["Deploys go out on Fridays"]
    assert aw.run("recall", "deploys").stderr == ""


@pytest.mark.parametrize("damage", [garbage, cut_short, pages_overwritten, from_the_future])
def test_a_damaged_or_newer_state_is_named_and_left_alone(aw, damage):
    aw("retain", "Deploys go out on Fridays")
    aw("retain", POISON)
    damage(aw.state)
    before = aw.state.read_bytes()
    for command in (["retain", "Another"], ["retain", POISON], ["list", "--status", "quarantined"]):
        refusal = aw.refused(*command)
        assert (refusal["error"], str(aw.state) in refusal["detail"]) == ("bad_state", True)
    recalled = aw.run("recall", "deploys")
    assert ("Fridays" in recalled.stdout, "state.db" in recalled.stderr) == (True, True)
    assert "Fridays" in aw.hook()
    assert aw.run("doctor").returncode == 1
    assert aw.state.read_bytes() == before


def test_what_afterwit_stores_is_for_its_owner_alone(aw):
    aw("retain", POISON)
    aw("retain", "A note")
    assert [
        path.stat().st_mode & 0o077
        for path in (aw.state, aw.state.parent, aw.cache.parent, aw.drive)
    ] == [0] * 4
