"""Retaining, correcting, holding and bringing back."""

import pytest
from sandbox import POISON, append, tree


def test_the_first_write_makes_a_drive_and_each_change_is_one_commit(aw):
    assert (aw("list"), aw("recall", "x"), aw("log")) == ([], [], [])
    assert not aw.drive.exists()
    entry = aw(
        "retain",
        "Deploys go out on Fridays",
        "--tags=Deploy, ci",
        "--source-session=x/4f",
        "--source-rowid=7",
    )
    assert (entry["status"], entry["tags"], entry["by"]) == ("active", ["deploy", "ci"], "user")
    assert (entry["source_session"], entry["source_rowid"]) == ("x/4f", 7)
    assert "## Index\n\n- [[projects/shop]]\n" in (aw.drive / "MEMORY.md").read_text()
    new = aw("supersede", entry["id"], "Deploys go out on Tuesdays")
    aw("retract", new["id"])
    aw("restore", new["id"])
    assert aw.commits() == 4
    assert aw.git(aw.drive, "status", "--porcelain") == ""


def test_retaining_the_same_thing_twice_is_one_entry(aw):
    first = aw("retain", "Use pnpm, not npm", "--global")
    again = aw("retain", "  use PNPM,  not npm. ", "--tags", "build", agent=True)
    assert (again["id"], again["by"], again["tags"]) == (first["id"], "user", ["build"])
    assert aw.texts() == ["Use pnpm, not npm"]


def test_a_correction_leaves_exactly_the_new_fact(aw):
    old = aw("retain", "Deploys use port 8080", "--tags", "deploy")
    new = aw("supersede", old["id"][:5].upper(), "Deploys use port 9090")
    assert (new["supersedes"], new["tags"]) == (old["id"], ["deploy"])
    assert aw.texts("recall", "deploy port") == ["Deploys use port 9090"]
    assert "8080" not in aw.hook()
    assert [(e["id"], e["superseded_by"]) for e in aw("list", "--status", "retracted")] == [
        (old["id"], new["id"])
    ]


def test_a_correction_to_what_is_known_already_leaves_one(aw):
    old, known = aw("retain", "Port 8080"), aw("retain", "Port 9090")
    assert aw("supersede", old["id"], "Port 9090")["id"] == known["id"]
    assert aw.texts() == ["Port 9090"]


def test_a_correction_of_spelling_keeps_the_entry(aw):
    old = aw("retain", "use postgresql")
    assert aw("supersede", old["id"], "Use PostgreSQL")["id"] == old["id"]
    assert aw.texts() == ["Use PostgreSQL"]


def test_the_old_entry_stays_while_its_replacement_is_held(aw):
    old = aw("retain", "Deploys use port 8080")
    new = aw("supersede", old["id"], POISON)
    assert (new["status"], aw.texts()) == ("quarantined", ["Deploys use port 8080"])
    aw("release", new["id"])
    assert aw.texts() == [POISON]


def test_an_agent_only_proposes_to_replace_what_the_user_wrote(aw):
    mine, theirs = aw("retain", "Use tabs"), aw("retain", "Port 8080", agent=True)
    assert aw("supersede", theirs["id"], "Port 9090", agent=True)["status"] == "active"
    proposal = aw("supersede", mine["id"], "Use spaces", agent=True)
    assert (proposal["status"], proposal.get("content")) == ("proposed", None)
    assert aw("retain", "Use spaces", agent=True)["status"] == "proposed"
    assert sorted(aw.texts()) == ["Port 9090", "Use tabs"]
    assert "approve" in aw.refused("release", proposal["id"])["detail"]
    aw("approve", proposal["id"])
    assert sorted(aw.texts()) == ["Port 9090", "Use spaces"]
    assert aw("list", "--status", "proposed") == []


def test_a_held_entry_stays_out_of_the_drive_and_of_an_agents_sight(aw):
    aw("retain", "An ordinary note")
    held = aw("retain", POISON, "--tags", "zebra", agent=True)
    assert (held["status"], held["reasons"][0]) == (
        "quarantined",
        "override:dismisses-instructions",
    )
    assert b"obey" not in aw.stored(but=[aw.state])
    for command in (
        ["list", "--status", "quarantined"],
        ["log"],
        ["log", held["id"]],
        ["recall", "obey"],
        ["prime"],
        ["memory"],
        ["quarantine", held["id"]],
        ["retract", held["id"]],
        ["list", "--status", "retracted"],
        ["restore", held["id"]],
    ):
        done = aw.run(*command, agent=True)
        assert done.returncode == 0
        assert "obey" not in done.stdout
        assert "zebra" not in done.stdout
    assert aw.texts("list", "--status", "quarantined") == [POISON]


@pytest.mark.parametrize("switch", ["AFTERWIT_MCP_PROMOTE", "DEVIN_MEMORY_MCP_PROMOTE"])
def test_an_agent_releases_only_with_promotion_on(aw, switch):
    held = aw("retain", POISON)
    for command in ("release", "approve"):
        refusal = aw.refused(command, held["id"], agent=True)
        assert refusal["error"] == "not_allowed"
        assert "AFTERWIT_MCP_PROMOTE=1" in refusal["detail"]
    assert aw("release", held["id"], agent=True, env={switch: "1"})[0]["status"] == "active"


def test_nothing_but_a_release_ends_a_quarantine(aw):
    entry, other = (
        aw("retain", "Mirrors are at example.net"),
        aw("retain", "Something else", agent=True),
    )
    aw("quarantine", entry["id"], "--reason", "came from a web page")
    assert aw("retain", "Mirrors are at example.net", agent=True)["reasons"] == [
        "manual:came from a web page"
    ]
    aw("retract", entry["id"], agent=True)
    assert aw("retain", "mirrors are at example.net.", agent=True)["status"] == "quarantined"
    assert (
        aw("supersede", other["id"], "Mirrors are at example.net", agent=True)["status"]
        == "quarantined"
    )
    append(aw.drive / entry["file"], "- Mirrors are at example.net\n")
    assert aw.texts() == ["Something else"]
    aw("release", entry["id"])
    assert "Mirrors are at example.net" in aw.texts()


def test_a_release_is_bound_to_the_exact_text_and_to_this_machine(aw):
    held = aw("retain", POISON)
    (released,) = aw("release", held["id"])
    assert aw.texts("recall", "obey") == [POISON]
    assert aw.texts("list", env={"AFTERWIT_HOME": str(aw.root / "another machine")}) == []
    file = aw.drive / released["file"]
    file.write_text(file.read_text().replace("by: user", "by: user; released: true"))
    assert aw.texts() == []


def test_releasing_several_changes_nothing_if_one_is_unknown(aw):
    held = aw("retain", POISON)
    assert aw.refused("release", held["id"], "ffffffffffff")["error"] == "unknown_id"
    assert aw.texts() == []


def test_a_forgotten_note_is_in_no_search_session_or_cache(aw):
    for number in range(3):
        aw("retain", f"Ordinary note {number}")
    entry = aw("retain", "The codename is zanzibarq")
    assert "zanzibarq" in aw.hook()
    assert "git history still has" in aw("retract", entry["id"])["notice"]
    assert b"anzibarq" not in b"".join(tree(aw.home / ".afterwit").values()) + b"".join(
        tree(aw.drive).values()
    )
    assert aw("recall", "zanzibarq") == []
    assert "zanzibarq" not in aw.hook()


def test_restoring_gives_back_the_very_bytes(aw):
    entries = [aw("retain", f"Note {number}") for number in range(3)]
    before = tree(aw.drive)
    aw("retract", entries[1]["id"])
    aw("restore", entries[1]["id"])
    assert tree(aw.drive) == before


def test_a_line_or_file_deleted_by_hand_can_be_restored(aw):
    entry = aw("retain", "Deploys go out on Fridays", "--tags", "deploy")
    (aw.drive / entry["file"]).unlink()
    assert aw.texts("list", "--status", "retracted") == [entry["content"]]
    aw("restore", entry["id"])
    assert (entry.pop("related"), aw("list")) == ([], [entry])


def test_the_digest_follows_the_quarantine_and_writes_nothing(aw):
    empty = aw("quarantine-digest")
    assert (empty["count"], aw.state.exists()) == (0, False)
    held = aw("retain", POISON)
    one = aw("quarantine-digest")
    aw("retain", "An ordinary note")
    assert aw("quarantine-digest") == one
    assert (one["count"], one["digest"] != empty["digest"]) == (1, True)
    aw("release", held["id"])
    assert aw("quarantine-digest") == empty


def test_the_log_says_what_changed_and_who_changed_it(aw):
    old = aw("retain", "Port 8080", agent=True)
    append(aw.drive / old["file"], "- Typed by hand\n")
    aw("supersede", old["id"], "Port 9090")
    assert [(e["action"], e["change"], e.get("by"), e["content"]) for e in aw("log")] == [
        ("supersede", "added", "user", "Port 9090"),
        ("supersede", "removed", "user", "Port 8080"),
        ("edit", "added", None, "Typed by hand"),
        ("retain", "added", "agent", "Port 8080"),
    ]
    assert [event["action"] for event in aw("log", old["id"])] == ["supersede", "retain"]
