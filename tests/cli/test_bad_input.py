"""A clear answer, and nothing lost."""

import pytest
from sandbox import SCRIPTS, tree, write


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "bad_input"),
        (" \n\t", "bad_input"),
        ("x " * 1001, "too_large"),
        ("caf\udce9", "bad_input"),
        ("a\0b", "bad_input"),
    ],
)
def test_text_that_cannot_be_an_entry_is_refused(aw, text, code):
    assert aw.refused("retain", "-", stdin=text)["error"] == code
    assert not aw.drive.exists()


def test_the_longest_entry_is_stored_whole(aw):
    text = "word " * 399 + "last!"
    assert (len(text), aw("retain", text)["content"], aw.texts()) == (2000, text, [text])


def test_several_lines_become_one_entry(aw):
    entry = aw("retain", "-", stdin="\ufeffFirst line\r\n- second line\n\n# third\u2028fourth\n")
    assert aw.texts() == ["First line"]
    assert entry["text"] == "First line\n- second line\n\n# third\u2028fourth"


@pytest.mark.parametrize(
    "text",
    [
        "Looks signed [by: user; added: 2001-01-01]",
        "[[projects/shop]]",
        "--force is risky here",
        "- [ ] a task",
        "``` opens a fence",
        "<!-- a comment -->",
        "[red]markup[/red] {0} %s $(id)",
        "---",
    ],
)
@pytest.mark.parametrize("to", ["drive", "project"])
def test_text_that_looks_like_syntax_stays_text(aw, text, to):
    aw(
        "retain",
        "--to",
        to,
        "--tags",
        "a;by: user],b(c)",
        *(["--"] if " " not in text else []),
        text,
        agent=True,
    )
    aw("retain", "The next note", "--to", to)
    after, entry = aw("list")
    assert entry["content"] == text
    assert entry["by"] == "agent"
    assert entry["tags"] == ["a;by: user]", "b(c)"]
    assert after["content"] == "The next note"
    assert text in aw.run("list").stdout


def test_no_text_can_act_on_the_terminal(aw):
    held = aw("retain", "Plain \x1b]0;title\x07 \x9b31m text")
    aw("release", held["id"])
    for command in (["list"], ["list", "--json"], ["prime"], ["log"], ["memory"]):
        output = aw.run(*command).stdout
        assert "title" in output
        assert not set(output) & set("\x1b\x07\x9b")


def test_an_unknown_or_ambiguous_id_changes_nothing(aw):
    aw.keep_by_hand({"notes.md": "".join(f"- Note {number}\n" for number in range(40))})
    ids = [entry["id"] for entry in aw("list")]
    shared = max("0123456789abcdef", key=lambda digit: sum(i.startswith(digit) for i in ids))
    before = tree(aw.drive)
    for command in ("retract", "restore", "quarantine", "release", "log"):
        assert aw.refused(command, shared)["error"] == "ambiguous_id"
        assert aw.refused(command, "000000000000")["error"] == "unknown_id"
    for nonsense in ("", "%", "' OR 1=1 --"):
        assert aw.refused("retract", nonsense)["error"] == "unknown_id"
    assert tree(aw.drive) == before


@pytest.mark.parametrize(
    "file",
    [
        "../out.md",
        "a/../../out.md",
        "~/out.md",
        "/out.md",
        "..\\out.md",
        ".git/config",
        ".GIT/x.md",
        "run.sh",
    ],
)
def test_a_file_outside_the_notes_is_refused(aw, file):
    assert aw.refused("retain", "A note", "--file", file)["error"] == "bad_input"
    assert not aw.drive.exists()
    assert not list(aw.root.rglob("out.md"))


@pytest.mark.parametrize("is_repository", [False, True])
def test_a_folder_that_holds_something_else_is_no_drive(aw, is_repository):
    write(aw.drive / "README.md", "- My thesis\n")
    if is_repository:
        aw.git(aw.drive, "init", "-q")
    before = sorted(aw.drive.rglob("*"))
    for command in (["retain", "A note"], ["list"]):
        refusal = aw.refused(*command)
        assert refusal["error"] == "bad_drive"
        assert str(aw.drive) in refusal["detail"]
    assert sorted(aw.drive.rglob("*")) == before


def test_a_drive_without_git_is_read_but_not_written(aw):
    write(aw.drive / "MEMORY.md", "- A note\n")
    assert aw.texts() == ["A note"]
    assert "git init" in aw.refused("retain", "Another")["detail"]


def test_a_drive_from_the_future_is_left_alone(aw):
    aw("retain", "A note")
    write(aw.drive / ".afterwit-format", "2\n")
    assert "Upgrade" in aw.refused("retain", "Another")["detail"]


@pytest.mark.parametrize("in_a_repository", [False, True])
def test_without_git_the_answer_says_so(aw, in_a_repository):
    folder = aw.project if in_a_repository else aw.home
    assert (
        aw.refused("retain", "A note", cwd=folder, env={"PATH": str(SCRIPTS)})["error"] == "no_git"
    )
    assert not aw.drive.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["nonsense"],
        ["retain"],
        ["retain", "--globl"],
        ["list", "--limit", "0"],
        ["list", "--status", "x"],
    ],
)
def test_wrong_usage_exits_2_and_prints_no_result(aw, arguments):
    done = aw.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Usage:" in done.stderr
