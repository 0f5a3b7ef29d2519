import re

import pytest
from sandbox import FIXTURES, POISON, write


@pytest.fixture
def shared(aw):
    return write(aw.project / "PROJECT_MEMORY.md", "# Notes\r\n\r\n- [2026-01-05] Use npm")


@pytest.mark.parametrize("place", ["PROJECT_MEMORY.md", ".agent/PROJECT_MEMORY.md"])
def test_devstations_lines_read_with_their_dates_and_tags(aw, place):
    write(aw.project / place, (FIXTURES / "devstation.md").read_bytes())
    entries = {entry["content"]: (entry.get("added"), entry["tags"]) for entry in aw("list")}
    assert entries["Deploys go out on Tuesdays"] == ("2026-11-20", ["deploy"])
    assert entries["Use npm"] == ("2026-11-02", [])
    assert entries["Use pnpm, not npm"] == ("2026-11-20", ["build tools"])
    assert entries[
        'Drafts use "Café" as the sample title (see [style] notes); 日本語 is allowed'
    ] == (
        "2026-12-01",
        ["docs"],
    )
    assert entries["[last week] A hand edit may put any text between the brackets"] == (None, [])
    assert "mark every test" not in aw.hook()
    assert "Tuesdays" in aw.hook()
    assert aw.texts("recall", "", "--tags", "api") == ["The API listens on port 8080"]


def test_the_root_file_takes_the_writes_and_is_only_appended_to(aw, shared):
    versions = [shared.read_bytes()]

    def step(*command):
        result = aw(*command)
        versions.append(shared.read_bytes())
        assert versions[-1].startswith(versions[-2])
        return result

    port = step("retain", "Port 8080", "--tags", "api")
    assert re.search(
        rb"npm\r\n- \[\d{4}-\d\d-\d\d\] \(api\) Port 8080 \[by: user\]\r\n$", versions[-1]
    )
    new = step("supersede", port["id"], "Port 9090")
    npm = step("retract", aw("recall", "npm")[0]["id"])
    assert aw.texts() == ["Port 9090"]
    assert sorted(aw.texts("list", "--status", "retracted")) == ["Port 8080", "Use npm"]
    step("restore", npm["id"])
    step("quarantine", new["id"])
    assert aw.texts() == ["Use npm"]
    assert "9090" not in aw.run("memory", agent=True).stdout
    step("release", new["id"])
    assert sorted(aw.texts()) == ["Port 9090", "Use npm"]
    assert not aw.drive.exists()


def test_a_retraction_holds_in_a_colleagues_clone(aw, shared):
    aw("retract", aw("list")[0]["id"])
    clone = aw.repository("clone", "https://example.com/fork/shop")
    write(clone / shared.name, shared.read_bytes())
    assert aw("list", cwd=clone, env={"AFTERWIT_HOME": str(aw.root / "theirs")}) == []


def test_global_and_named_writes_pass_the_root_file_by(aw, shared):
    before = shared.read_bytes()
    aw("retain", "For everywhere", "--global")
    aw("retain", "For me alone", "--to", "drive")
    aw("retain", POISON)
    assert shared.read_bytes() == before
    assert [page["path"] for page in aw("memory")] == [
        str(shared),
        str(aw.drive / "projects/shop.md"),
    ]


def test_afterwit_leaves_git_status_clean_and_never_makes_the_root_file(aw):
    for number in range(10):
        folder = aw.folder(f"shop/part{number}")
        aw(
            "retain",
            f"Note {number}",
            *(["--to", "project"] if number % 2 else []),
            cwd=folder,
            agent=True,
        )
        aw.hook(cwd=folder)
    assert aw.git(aw.project, "status", "--porcelain") == ""
    assert [path.relative_to(aw.project).as_posix() for path in aw.project.rglob("*.md")] == [
        ".agent/PROJECT_MEMORY.md"
    ]
    assert len(aw("list")) == 10


def test_another_tools_files_in_the_agent_folder_stay_visible_to_git(aw):
    write(aw.project / ".agent/rules.md", "theirs")
    aw("retain", "Ours", "--to", "project")
    assert aw.git(aw.project, "status", "--porcelain", "-uall") == "?? .agent/rules.md\n"


def test_project_notes_may_not_be_a_link(aw):
    outside = write(aw.root / "outside/PROJECT_MEMORY.md", "- Private\n")
    (aw.project / "PROJECT_MEMORY.md").symlink_to(outside)
    (aw.project / ".agent").symlink_to(outside.parent)
    done = aw.run("list", "--json")
    assert (done.stdout.strip(), "behind a link" in done.stderr) == ("[]", True)
    assert aw("retain", "A note")["file"] == "projects/shop.md"
    assert aw.refused("retain", "Another", "--to", "project")["error"] == "bad_file"
    assert outside.read_text() == "- Private\n"
