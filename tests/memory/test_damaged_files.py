"""No slip in a project's file tells another project its notes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import append, write

from afterwit.notes.document import Document

NOTE = "The client pays late"
STILL_OURS = {
    "a bullet above": lambda text: f"- Typed on top\n{text}",
    "a bullet above, with CRLF": lambda text: f"- Typed on top\n{text}".replace("\n", "\r\n"),
    "many lines above": lambda text: "A line\n\n" * 9 + text,
    "an open fence above": lambda text: f"```\n{text}",
    "an open comment above": lambda text: f"<!-- to do\n{text}",
    "no closing dashes": lambda text: text.replace("\n---\n", "\n\n"),
}
NOBODYS = {
    "no front matter": lambda text: text.rpartition("---\n")[2],
    "a misspelled key": lambda text: text.replace("workspace:", "workspce:"),
    "two projects": lambda text: f"---\nworkspace: example.com/blog\n---\n{text}",
}


@pytest.fixture
def file(aw):
    return aw.drive / aw("retain", NOTE)["file"]


def findings(aw):
    return " ".join(aw.run("doctor").stdout.split())


@pytest.mark.parametrize("slip", [*STILL_OURS, *NOBODYS])
def test_a_damaged_file_is_not_global_and_doctor_names_it(aw, file, slip):
    blog = aw.repository("blog", "https://example.com/blog")
    write(file, (STILL_OURS | NOBODYS)[slip](file.read_text()) + "- Added by hand\n")
    for command in ("prime", "list", "log"):
        told = aw.run(command, cwd=blog).stdout
        assert NOTE not in told
        assert "by hand" not in told
    assert (NOTE in aw.texts()) == (slip in STILL_OURS)
    assert "shop.md:" in findings(aw)
    aw("retain", "A later note")
    assert "A later note" in aw.texts()
    assert aw.texts(cwd=blog) == []


@given(st.lists(st.sampled_from(["- a", "", "```", "<!--", "# T", "---", "> b", "c: d"])))
def test_nothing_typed_above_front_matter_takes_its_project_away(lines):
    above = "".join(f"{line}\n" for line in lines)
    assert Document("f", f"{above}---\nworkspace: a/b\n---\n- A note\n").workspace == "a/b"


def test_an_example_of_front_matter_claims_nothing():
    assert Document("f", "- So:\n\n```\n---\nworkspace: a/b\n---\n```\n").workspace == ""


@pytest.mark.parametrize("opener", ["```sh", "<!-- later"])
def test_doctor_names_the_line_that_hides_the_notes_below_it(aw, file, opener):
    line = file.read_text().count("\n") + 2
    append(file, f"\n{opener}\n\n- Hidden\n")
    assert f"shop.md:{line} opens" in findings(aw)


@pytest.mark.parametrize(
    "name", ["shop (Kim's conflicted copy 2026-05-01).md", "shop.sync-conflict-20260501-1-A.md"]
)
def test_a_conflicted_copy_brings_nothing_back_and_takes_no_writes(aw, file, name):
    copy = write(file.with_name(name), file.read_text())
    aw("retract", aw("list")[0]["id"])
    assert aw("retain", "A later note")["file"] == "projects/shop.md"
    assert aw.texts() == ["A later note"]
    assert NOTE in copy.read_text()
    assert "conflicted copy" in findings(aw)


def test_a_file_among_the_projects_is_global_when_that_was_asked_for(aw):
    aw("retain", "For all", "--global", "--file", "projects/ideas.md")
    assert aw.texts(cwd=aw.home) == ["For all"]
    write(aw.drive / "projects/old.md", "# old\n\n- As 0.2.0 wrote it [by: user]\n")
    aw.git(aw.drive, "add", "-A")
    aw.git(aw.drive, "commit", "-m", "retain: As 0.2.0\n\nAfterwit-Action: retain")
    assert len(aw("list", cwd=aw.home)) == 2
