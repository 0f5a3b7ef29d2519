import re

import pytest
from sandbox import POISON, write

FRIDAYS, TUESDAYS = "Deploys go out on Fridays", "Deploys go out on Tuesdays"


@pytest.fixture(params=["in the drive", "in the project's notes"])
def pair(request, aw):
    if request.param != "in the drive":
        write(aw.project / "PROJECT_MEMORY.md", "# Notes\n")
    return aw("retain", FRIDAYS), aw("retain", TUESDAYS, agent=True)


def test_both_stay_active_and_are_marked_everywhere(aw, pair):
    old, new = pair
    assert new["conflicts_with"] == [old["id"]]
    assert all(part in new["notice"] for part in (FRIDAYS, "`retract`", f"--keep-both {new['id']}"))
    rivals = {old["id"]: [new["id"]], new["id"]: [old["id"]]}
    assert {entry["id"]: entry["conflicts_with"] for entry in aw("recall", "deploys")} == rivals
    assert all(
        re.search(rf"\({one}; .*conflicts with {other}\)", aw.hook())
        for one, (other,) in rivals.items()
    )
    assert [(each["newer"]["content"], each["older"]["content"]) for each in aw("conflicts")] == [
        (TUESDAYS, FRIDAYS)
    ]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("way", ["retract", "quarantine", "supersede", "--keep-both"])
def test_each_way_settles_a_conflict_from_either_side(aw, pair, way, side):
    entry_id = pair[side]["id"]
    arguments = {
        "supersede": [way, entry_id, "Deploys need a green run"],
        "--keep-both": ["conflicts", way, entry_id],
    }
    aw(*arguments.get(way, [way, entry_id]))
    assert aw("conflicts") == []
    entries = aw("list")
    assert len(entries) == (2 if way in arguments else 1)
    assert not any("conflicts_with" in entry for entry in entries)


def test_a_correction_does_not_conflict_with_what_it_replaces_until_that_is_restored(aw):
    old = aw("retain", FRIDAYS)
    new = aw("supersede", old["id"], TUESDAYS)
    assert "conflicts_with" not in new
    assert aw("restore", old["id"])["conflicts_with"] == [new["id"]]


def test_a_pair_that_was_kept_stays_settled_through_a_retraction(aw):
    aw("retain", FRIDAYS)
    entry_id = aw("retain", TUESDAYS)["id"]
    aw("conflicts", "--keep-both", entry_id)
    aw("retract", entry_id)
    aw("restore", entry_id)
    assert aw("conflicts") == []


def test_only_active_entries_in_reach_are_contradicted(aw):
    aw("retain", FRIDAYS, cwd=aw.repository("other"))
    aw("retain", f"Deploys go out on Mondays. {POISON}")
    ours = aw("retain", TUESDAYS)
    assert "conflicts_with" not in ours
    assert aw("retain", "Deploys go out on Sundays", "--global")["conflicts_with"] == [ours["id"]]
    assert aw("conflicts", cwd=aw.repository("third")) == []
    assert (
        aw.refused("conflicts", "--keep-both", aw("retain", "Tea is at four")["id"])["error"]
        == "nothing_to_do"
    )


def test_a_released_entry_stays_released_when_it_is_linked_and_unlinked(aw):
    aw("retain", FRIDAYS)
    held = aw("retain", f"{TUESDAYS}. {POISON}")
    assert aw("release", held["id"])[0]["conflicts_with"]
    aw("conflicts", "--keep-both", held["id"])
    assert (len(aw("list")), aw("conflicts")) == (2, [])
