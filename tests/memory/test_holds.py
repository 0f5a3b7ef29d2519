"""There is no way around a hold, and ending one does only what the person was shown."""

import pytest
from sandbox import POISON, append, write

TEXT = "Releases are signed with the zebra key"
in_each_store = pytest.mark.parametrize("to", ["drive", "project"])


def seen_by_an_agent(aw, **options):
    commands = (["log"], ["memory"], ["prime"], ["list", "--status", "retracted"])
    runs = [aw.run(*command, agent=True, **options) for command in commands]
    assert [done.returncode for done in runs] == [0] * len(commands)
    return "".join(done.stdout for done in runs)


@in_each_store
def test_retracting_a_quarantined_entry_does_not_reveal_it(aw, to):
    entry = aw("quarantine", aw("retain", TEXT, "--to", to)["id"])
    aw("retract", entry["id"], agent=True)
    assert "zebra" not in seen_by_an_agent(aw)


def test_a_quarantine_outlives_a_move_of_the_project(aw):
    entry = aw("quarantine", aw("retain", TEXT, "--to", "project")["id"])
    moved = aw.project.rename(aw.root / "moved")
    assert "zebra" not in seen_by_an_agent(aw, cwd=moved)
    assert aw("restore", entry["id"], agent=True, cwd=moved)["status"] == "quarantined"


def test_holds_follow_a_drive_that_is_moved(aw):
    entry = aw("quarantine", aw("retain", TEXT)["id"])
    aw("config", "drive", aw.drive.rename(aw.home / "moved"))
    aw("release", entry["id"])
    assert (aw.texts(), aw("quarantine-digest")["count"]) == ([TEXT], 0)


def test_another_scope_is_no_way_around_a_quarantine(aw):
    aw("quarantine", aw("retain", TEXT)["id"])
    assert aw("retain", TEXT, "--global", agent=True)["status"] == "quarantined"


@in_each_store
def test_an_entry_supersedes_another_only_once(aw, to):
    old = aw("retain", "Port 8080", "--to", to)
    new = aw("supersede", old["id"], "Port 9090")
    aw("restore", old["id"])
    aw("retain", "Port 9090", "--tags", "ci")
    aw("release", aw("quarantine", new["id"])["id"])
    assert set(aw.texts()) == {"Port 8080", "Port 9090"}


def test_an_agent_cannot_aim_a_held_entry_at_one_of_the_users(aw):
    mine, held = (
        aw("retain", "Never deploy on a Friday"),
        aw("quarantine", aw("retain", TEXT)["id"]),
    )
    aw("supersede", mine["id"], TEXT, agent=True)
    aw("release", held["id"])
    assert set(aw.texts()) == {"Never deploy on a Friday", TEXT}


def test_an_agents_replacement_for_a_hand_written_note_is_only_proposed(aw):
    aw.keep_by_hand({"MEMORY.md": "- Never deploy on a Friday\n"})
    assert (
        aw("supersede", aw("list")[0]["id"], "Deploy any day", agent=True)["status"] == "proposed"
    )
    assert aw.texts() == ["Never deploy on a Friday"]


def test_a_withheld_line_with_the_new_text_does_not_stand_in_for_it(aw):
    old = aw("retain", "Deploys on Friday")
    append(aw.drive / old["file"], f"- Deploys on Monday [note: {POISON}]\n")
    aw("supersede", old["id"], "Deploys on Monday")
    assert aw.texts() == ["Deploys on Monday"]


@pytest.mark.parametrize("reason", ["the password\nis\n{}", " " * 10_000 + "password={}"])
def test_a_reason_cannot_carry_a_secret(aw, reason):
    aw("quarantine", aw("retain", TEXT)["id"], "--reason", reason.format("Xk9vT2mQz81p"))
    assert b"Xk9vT2mQz81p" not in aw.stored()


def test_the_way_back_that_retract_prints_works_for_a_masked_line(aw):
    append(aw.drive / aw("retain", TEXT)["file"], "- The DB password is Xk9vT2mQz81p\n")
    notice = aw("retract", aw("list", "--status", "quarantined")[0]["id"])["notice"]
    assert (
        aw(*notice.split("`")[1].split()[1:])["content"] == "The DB password is <masked:password>"
    )


def test_a_profile_does_not_hide_a_teams_note_from_the_team(aw):
    write(aw.project / "PROJECT_MEMORY.md", "")
    aw("retain", "CI needs Node 20", env={"AFTERWIT_PROFILE": "work"})
    assert aw.texts() == ["CI needs Node 20"]
