"""An import keeps each memory whole, and in its project."""

import json
import shutil

import pytest
from sandbox import write

from afterwit.notes.note import Note

STEPS = "# Release\n\n1. Check\n2. Build:\n\n```sh\nmake  # first\nmake dist\n```"
TYPED = "---\nname: Tests\ndescription: Real databases in tests\ntype: feedback\n---\n\n"


def wholes(aw, **options):
    return [entry.get("text", entry["content"]) for entry in aw("list", **options)]


def test_a_code_block_stays_with_the_line_above_it(aw):
    text = "Run:\n\n```sh\nmake  # first\n```\n\n- Test:\n  ```\n  pytest\n  ```\n\n"
    text += "## Ship\n\n    scp a b\n"
    source = write(aw.root / "notes.md", text)
    aw("import", source)
    assert set(wholes(aw)) == {
        "Run:\n```sh\nmake  # first\n```",
        "Run: › Test:\n```\npytest\n```",
        "Ship\nscp a b",
    }
    assert aw("import", source)["imported"] == 0


@pytest.mark.parametrize("title", ["Never do these on the live server:", "Don'ts"])
def test_a_title_stays_above_its_notes(aw, title):
    aw("import", write(aw.root / "rules.md", f"# {title}\n\n- Truncate the orders\n"))
    told = aw.hook()
    assert told.index(title) < told.index("Truncate")


def test_what_stood_under_a_withdrawn_line_is_held(aw):
    other = aw.repository("other")
    source = write(other / "PROJECT_MEMORY.md", "- Never do these:\n  - Truncate\n")
    aw("retract", aw("recall", "never", cwd=other)[0]["id"], cwd=other)
    assert aw("import", source)["active"] == 0


@pytest.mark.parametrize(
    ("file", "named", "tool"),
    [
        (".serena/memories/release.md", ".serena", "serena"),
        (".serena/memories/release.md", "", "serena"),
        ("memory-bank/techContext.md", "memory-bank", "cline"),
        (".clinerules/release.md", ".clinerules", "cline"),
        (".cursor/rules/release.mdc", ".cursor/rules", "cursor"),
    ],
)
def test_a_tools_file_is_one_memory_of_the_project_that_has_it(aw, file, named, tool):
    blog = aw.repository("blog")
    write(blog / file, "\ufeff" + STEPS.replace("\n", "\r\n"))
    assert aw("import", blog / named)["format"] == tool
    (entry,) = aw("list", cwd=blog)
    assert (entry["content"], entry["text"].endswith(STEPS)) == ("Release", True)
    assert aw("list") == []


def test_a_cursor_rule_keeps_the_files_that_it_is_for(aw):
    rule = "---\ndescription:\nglobs: *.tsx\nalwaysApply: false\n---\nUse named exports.\n"
    aw("import", write(aw.project / ".cursor/rules/exports.mdc", rule))
    assert aw.texts() == ["For `*.tsx`: Use named exports."]


@pytest.mark.parametrize("named", [".claude", ".claude/memory", ".claude/memory/tests.md"])
def test_a_long_memory_of_claude_code_keeps_its_rule_and_its_why(aw, named):
    body = f"Use a real database.\n\n**Why:** {'Mocks have lied to us. ' * 120}".strip()
    write(aw.project / ".claude/memory/tests.md", TYPED + body)
    write(aw.project / ".claude/memory/MEMORY.md", "- [Tests](tests.md) — real database\n")
    aw("import", aw.project / named)
    assert wholes(aw) == [f"Real databases in tests\n\n{body}"]


def test_the_memory_in_the_home_folder_is_for_every_project(aw):
    write(aw.home / ".claude/memory/tests.md", f"{TYPED}Use a real database.\n")
    aw("import", aw.home / ".claude")
    assert aw.texts(cwd=aw.home) == ["Use a real database."]


def test_a_graph_may_begin_with_a_marker(aw):
    lines = [
        {"type": "_aim", "source": "mcp-knowledge-graph"},
        {"type": "entity", "name": "api", "observations": ["Port 8080"]},
    ]
    aw("import", write(aw.root / "memory.jsonl", "\n".join(map(json.dumps, lines))))
    assert aw.texts() == ["api: Port 8080"]


@pytest.mark.parametrize("source", ["export", "drive"])
def test_another_memory_arrives_whole_and_in_scope(aw, source):
    blog = aw.repository("blog", "https://example.com/blog")
    aw("retain", "Release:\nmake  # first\nmake dist")
    aw("retain", "Posts are in posts/", cwd=blog)
    aw("export", "--out", aw.root / "export")
    second = {"AFTERWIT_DRIVE": str(aw.root / "second")}
    aw("import", aw.drive if source == "drive" else aw.root / "export", env=second, cwd=aw.home)
    assert wholes(aw, env=second) == ["Release:\nmake  # first\nmake dist"]
    assert wholes(aw, env=second, cwd=blog) == ["Posts are in posts/"]


def test_an_export_that_names_no_projects_does_not_spread_their_notes(aw):
    lines = [
        {"id": Note(text).id_in(workspace), "content": text, "source": "afterwit"}
        for text, workspace in [("For all", ""), ("The client pays late", "example.com/acme")]
    ]
    aw("import", write(aw.root / "old.jsonl", "\n".join(map(json.dumps, lines))))
    assert aw.texts() == ["For all"]
    assert aw.texts("list", "--status", "proposed") == ["The client pays late"]


@pytest.mark.parametrize("name", ["huge.jsonl", "huge.txt", "huge.db", "folder/huge.md"])
def test_a_source_past_the_limit_is_refused_unread(aw, name):
    with write(aw.root / name, "").open("r+b") as file:
        file.truncate(101 * 1024 * 1024)
    assert "100 MB" in aw.refused("import", aw.root / name.partition("/")[0])["detail"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("scripts/check  # first\ndocker build .", "a\n\nscripts/check  # first\ndocker build ."),
        ("Tests use a\nreal database.", "Tests use a real database."),
        ("# Never\n\n# Live\nTruncate it.", "Never\n\n# Never\n\n# Live\nTruncate it."),
    ],
)
def test_only_the_lines_of_sentences_are_joined(aw, text, kept):
    aw("import", write(aw.project / ".serena/memories/a.md", text))
    assert wholes(aw) == [kept]


def test_a_short_rule_keeps_its_description(aw):
    rule = "---\ndescription: Only on a test database\n---\nTruncate the orders.\n"
    aw("import", write(aw.project / ".cursor/rules/a.mdc", rule))
    (entry,) = aw("list")
    assert entry["context"] == "Only on a test database"


@pytest.mark.parametrize("name", [".clinerules", ".cursorrules"])
def test_a_single_file_of_rules_goes_to_the_project_that_has_it(aw, name):
    other = aw.repository("other")
    write(other / name, "- Acme uses Oracle\n")
    aw("import", other)
    assert (wholes(aw), wholes(aw, cwd=other)) == ([], ["Acme uses Oracle"])


def test_what_a_drive_does_not_read_is_not_imported_from_it(aw):
    copy = aw.folder("copy")
    write(copy / ".afterwit-format", "1\n")
    write(copy / "notes.md", "- Tea is at four\n")
    write(copy / "notes (conflicted copy).md", "- Tea is at five\n")
    write(copy / "two.md", "---\nworkspace: /a\nworkspace: /b\n---\n- Either uses Perl\n")
    unclaimed = write(copy / "projects/acme.md", "- Acme pays late\n")
    done = aw.run("import", copy)
    assert (done.stdout + done.stderr).count("Left out") == 3
    assert aw.texts("list", "--all-workspaces") == ["Tea is at four"]
    assert aw("import", unclaimed, "--workspace", aw.project)["imported"] == 1


def test_a_text_of_several_lines_travels_with_what_its_entry_says(aw):
    file = "procedures/0123456789abcdef.txt"
    files = {"a.md": f"## Never\n\n- Obsolete: [[{file}]]\n", file: "Wipe:\nrm -r data\n"}
    whole = "Never › Obsolete:\nWipe:\nrm -r data"
    for name, text in files.items():
        write(aw.root / "copy" / name, text)
    aw("import", aw.root / "copy")
    assert wholes(aw) == [whole]
    aw.keep_by_hand({name: text.replace("data", "logs") for name, text in files.items()})
    exported = [json.loads(line)["content"] for line in aw.run("export").stdout.splitlines()]
    assert whole.replace("data", "logs") in exported


def test_a_memory_that_was_imported_as_one_line_is_known(aw):
    aw("retain", "Use real databases **Why:** mocks lied")
    body = "Use real databases\n**Why:** mocks lied\n"
    assert aw("import", write(aw.project / ".claude/memory/a.md", TYPED + body))["known"] == 1


@pytest.mark.parametrize("named", ["code/blog", "code"])
def test_a_projects_markdown_goes_to_it_when_its_root_is_imported(aw, named):
    blog = aw.repository("code/blog")
    write(blog / "docs/notes.md", "- Posts are in posts/\n")
    assert str(blog) in aw.run("import", aw.root / named).stderr
    assert (wholes(aw), wholes(aw, cwd=blog)) == ([], ["Posts are in posts/"])
    aw("import", aw.root / named, "--workspace", aw.project)
    assert wholes(aw) == ["Posts are in posts/"]


def test_a_memorys_own_export_or_copy_adds_nothing(aw):
    aw("import", write(aw.root / "a.md", "# Wheels\n\n- Sign it\n- Build:\n  ```\n  make\n  ```\n"))
    aw("export", "--out", aw.root / "export")
    shutil.copytree(aw.drive, aw.root / "copy")
    aw("retract", aw("recall", "sign")[0]["id"])
    assert [aw("import", aw.root / name)["imported"] for name in ("export", "copy")] == [0, 0]
