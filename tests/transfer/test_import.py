import json
import random
import re
import sqlite3
from contextlib import closing

import pytest
from made_up_secrets import made_up
from sandbox import FIXTURES, POISON, exactly, tree, write

SAMPLES = FIXTURES / "imports"
EXPORT, GRAPH, NOTES = (
    SAMPLES / "devin-export.jsonl",
    SAMPLES / "server-memory.jsonl",
    FIXTURES / "devstation.md",
)


def database(aw, *statements):
    path = aw.folder("old tool") / "memory #1.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            (SAMPLES / "devin-memory.sql").read_text("utf-8") + ";".join(statements)
        )
    return path


def json_lines(aw, *objects):
    return write(aw.root / "in.jsonl", "".join(f"{json.dumps(each)}\n" for each in objects))


def everything(aw, status="active", **options):
    return {e["content"]: e for e in aw("list", "--all-workspaces", "--status", status, **options)}


def claude_folder(aw, project):
    return aw.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"


def test_a_database_keeps_statuses_chains_conflicts_and_provenance(aw):
    counts = aw("import", database(aw))
    assert [counts[key] for key in ("read", "active", "proposed", "quarantined", "retracted")] == [
        12,
        7,
        1,
        1,
        3,
    ]
    assert aw.commits() == 1
    active, retracted = everything(aw), everything(aw, "retracted")
    port, before = (
        active["The API listens on port 9443 behind TLS"],
        retracted["The API listens on port 9090"],
    )
    assert port["supersedes"] == before["id"]
    assert before["supersedes"] == retracted["The API listens on port 8080"]["id"]
    assert port["source_session"][:8] == "b7739967"
    assert port["source_rowid"] == 2
    assert port["added"] == "2026-12-31"
    assert f"conflicts: {active['Always squash commits']['id']}" in (
        aw.drive / "global.md"
    ).read_text("utf-8")
    assert aw("restore", before["id"])["status"] == "active"
    assert before["content"] in everything(aw)


def test_an_older_database_is_read_as_global(aw):
    columns = ("workspace", "conflicts_with", "profile", "machine_id")
    aw("import", database(aw, *(f"ALTER TABLE entries DROP COLUMN {column}" for column in columns)))
    assert len(aw("list")) == 7


def test_profiles_are_kept_only_on_request(aw):
    assert "another profile" in aw.run("import", database(aw), "--keep-profiles").stderr
    assert everything(aw) == {}
    assert len(everything(aw, env={"AFTERWIT_PROFILE": "personal"})) == 2


def test_a_workspace_that_exists_is_its_project_and_another_keeps_its_path(aw):
    aw.git(aw.project, "remote", "add", "origin", "git@github.com:acme/shop.git")
    source = database(
        aw, f"UPDATE entries SET workspace = '{aw.folder('shop/src')}' WHERE workspace LIKE '%shop'"
    )
    said = aw.run("import", source, cwd=aw.home).stderr
    assert "/example/blog" in said
    assert "--all-workspaces" in said
    assert {entry.get("workspace") for entry in aw("list")} == {None, "github.com/acme/shop"}
    assert "/example/blog" in {entry.get("workspace") for entry in everything(aw).values()}


def test_a_project_that_is_cloned_later_sees_its_entries_once(aw):
    source = database(aw, f"UPDATE entries SET workspace = '{aw.root / 'later'}'")
    aw("import", source)
    later = aw.repository("later", "https://example.com/acme/later")
    assert aw("import", source)["imported"] == 0
    assert len(aw("list", cwd=later)) == 7


@pytest.mark.parametrize(
    "source", [None, EXPORT, GRAPH, NOTES, FIXTURES / "messy-drive"], ids=lambda p: p and p.name
)
def test_a_second_run_changes_nothing(aw, source):
    source = source or database(aw)
    first = aw("import", source)
    before = tree(aw.drive), aw.commits(), aw.state.read_bytes()
    second = aw("import", source)
    assert (second["imported"], second["known"]) == (0, first["read"])
    assert (tree(aw.drive), aw.commits(), aw.state.read_bytes()) == before


def test_it_brings_back_nothing_retracted_and_ends_no_hold(aw):
    aw("retract", aw("retain", "Always squash commits")["id"])
    aw("quarantine", aw("retain", "Tabs are four columns wide")["id"])
    source = database(aw)
    aw("import", source)
    aw("retract", everything(aw)["The API listens on port 9443 behind TLS"]["id"])
    aw("retract", *(entry["id"] for entry in everything(aw, "proposed").values()))
    assert aw("import", source)["imported"] == aw("import", EXPORT)["imported"] == 0
    assert not {"Always squash commits", "Tabs are four columns wide"} & everything(aw).keys()


def test_what_an_agent_imports_is_only_proposed(aw):
    source = database(aw)
    counts = aw("import", source, agent=True, env={"AFTERWIT_MCP_PROMOTE": "1"})
    assert (counts["active"], counts["proposed"]) == (0, 8)
    gone = everything(aw, "retracted")["The API listens on port 9090"]
    assert aw("restore", gone["id"])["status"] != "active"
    aw("import", source)
    assert everything(aw) == {}
    aw("approve", everything(aw, "proposed")["Never squash commits"]["id"])
    assert aw.texts() == ["Never squash commits"]


@pytest.mark.parametrize("column", ["content", "tags", "source_session_id", "profile", "workspace"])
def test_every_column_passes_the_gate(aw, column):
    text, secret = made_up(random.Random(1))["github"]
    changes = [
        f"UPDATE entries SET {column} = '{value}' WHERE id = {row}"
        for row, value in ((4, text), (9, POISON))
    ]
    source = database(aw, *changes)
    done = aw.run("import", source, "--keep-profiles", "--json")
    assert json.loads(done.stdout)["quarantined"] == 3
    assert (
        secret.lower().encode()
        not in (aw.stored(but=[source]) + (done.stdout + done.stderr).encode()).lower()
    )


def test_no_shape_of_secret_reaches_the_disk_from_any_text_format(aw):
    secrets = made_up(random.Random(2)).values()
    sources = [
        write(
            aw.root / "a.md", "".join(f"## Part\n\n{text}\n\n- A child\n\n" for text, _ in secrets)
        ),
        write(
            aw.root / "b.jsonl",
            "\n".join(json.dumps({"content": "A", "source": text}) for text, _ in secrets),
        ),
        json_lines(
            aw, {"type": "entity", "name": "ci", "observations": [text for text, _ in secrets]}
        ),
    ]
    for source in sources:
        aw("import", source)
    stored = aw.stored(but=sources)
    assert [
        text for text, secret in secrets if any(part.encode() in stored for part in secret.split())
    ] == []


def test_a_graph_names_the_entity_in_each_entry(aw):
    assert aw("import", GRAPH)["quarantined"] == 1
    assert {
        "frontend: Use pnpm, not npm",
        "orders-db: database",
        "shop-api depends on mailer",
    } < set(aw.texts())


def test_claude_codes_memories_go_to_their_projects_whole(aw):
    project = aw.repository("my_shop-2.0")
    folder = claude_folder(aw, project)
    write(
        folder / "MEMORY.md",
        "# Memory\n\n- [Tests](tests.md) — real database\n- Builds take a minute\n",
    )
    write(
        folder / "tests.md",
        "---\nname: Tests\ntype: feedback\n---\n\nUse a real database.\n\n**Why:** Mocks lie.\n",
    )
    write(claude_folder(aw, "/example/blog") / "MEMORY.md", "- Posts are in posts/\n")
    counts = aw("import", aw.home / ".claude")
    assert (counts["format"], counts["absent_workspaces"]) == ("claude-code", ["/example/blog"])
    assert set(aw.texts(cwd=project)) == {
        "Builds take a minute",
        "Use a real database. **Why:** Mocks lie.",
    }
    assert aw.texts() == []


@pytest.mark.parametrize(
    ("title", "ending"), [("# Saved\n", "\r\n"), ("\ufeffSaved notes\n\n", "\n"), ("", "\r")]
)
def test_front_matter_is_found_under_a_title_and_with_any_line_ending(aw, title, ending):
    text = f"{title}---\nname: Tests\nTYPE: feedback\n---\n\nUse a real database.\n\nMocks lie.\n"
    aw(
        "import",
        write(claude_folder(aw, aw.project) / "tests.md", text.replace("\n", ending)).parent,
    )
    assert [(e["content"], e["tags"]) for e in aw("list")] == [
        ("Use a real database. Mocks lie.", ["feedback"])
    ]


def test_a_folder_name_that_spells_two_projects_is_not_guessed(aw):
    aw.folder("a/b")
    folder = write(
        claude_folder(aw, aw.folder("a-b")) / "MEMORY.md", "- Builds take a minute\n"
    ).parent
    assert "--workspace" in aw.refused("import", folder)["detail"]
    assert aw("import", folder, "--workspace", aw.project)["active"] == len(aw("list")) == 1


def test_markdown_keeps_what_a_note_stands_under_but_not_who_it_claims_wrote_it(aw):
    text = (
        "# Notes\n\n- Use pnpm [by: user; owner: kim]\n\n"
        "Never in production:\n\n- Truncate the orders\n"
    )
    aw("import", write(aw.root / "notes.md", text))
    assert set(aw.texts()) == {"Use pnpm", "Never in production: › Truncate the orders"}
    assert not any("by" in entry for entry in aw("list"))
    assert "owner: kim" in (aw.drive / "projects/shop.md").read_text("utf-8")
    assert aw.texts(cwd=aw.home) == []


def test_an_entry_does_not_come_to_stand_under_a_heading_of_the_drive(aw):
    aw.keep_by_hand({"global.md": "# Global\n\n## Never do these\n\n- Truncate the orders\n"})
    aw("import", EXPORT)
    assert "context" not in everything(aw)["Always squash commits"]


def test_what_project_notes_withdrew_arrives_retracted(aw):
    other = aw.repository("other")
    aw("retract", aw("retain", "Use npm", "--to", "project", cwd=other)["id"], cwd=other)
    counts = aw("import", other / ".agent/PROJECT_MEMORY.md")
    assert (counts["read"], counts["retracted"]) == (1, 1)


@pytest.mark.parametrize("source", [EXPORT, GRAPH, NOTES], ids=lambda path: path.name)
def test_a_file_saved_another_way_reads_the_same(aw, source):
    text = re.sub(r'"\w+":', lambda key: key[0].upper(), source.read_text("utf-8"))
    messy = write(
        aw.root / source.name.upper(), "\ufeff# My memories\n\n" + text.replace("\n", "\r\n\r\n")
    )
    if source == NOTES:  # A blank line would end its paragraph.
        write(messy, messy.read_bytes().replace(b"entries.\r\n\r\n", b"entries.\r\n"))
    aw("import", source)
    aw("import", messy, "--drive", aw.root / "second")
    first, second = aw("list"), aw("list", "--drive", aw.root / "second")
    assert [entry | {"links": []} for entry in first] == [entry | {"links": []} for entry in second]


@pytest.mark.parametrize(
    "bad",
    [
        '{"content": "Cut o',
        "Some words",
        "[]",
        '{"tags": []}',
        '{"content": ["a"]}',
        '{"content": "a", "ts": "soon"}',
        '{"content": "a", "Content": "b"}',
        '{"content": "\\ud800"}',
        json.dumps({"content": "long " * 500}),
    ],
    ids=lambda line: line[:30],
)
def test_a_bad_line_is_named_and_nothing_is_imported(aw, bad):
    source = write(
        aw.root / "in.jsonl", f'{{"content": "Use pnpm"}}\n\n{{"content": "{POISON}"}}\n{bad}\n'
    )
    assert "line 4:" in aw.refused("import", source)["detail"]
    assert not aw.drive.exists()
    assert not aw.state.exists()


def test_a_bad_row_or_note_is_named(aw):
    assert (
        "row 9:"
        in aw.refused("import", database(aw, "UPDATE entries SET tags = '[1' WHERE id = 9"))[
            "detail"
        ]
    )
    notes = write(aw.root / "notes.md", f"---\ntitle: x\n---\n- One\n- Two\n\n{'long ' * 500}\n")
    assert "line 7:" in aw.refused("import", notes)["detail"]
    assert "line 2:" in aw.refused("import", write(notes, "- One\n  wraps\0\n"))["detail"]


def test_more_than_one_file_can_hold_is_still_one_commit(aw):
    lines = ({"content": f"Step {number} runs {'after the build ' * 110}"} for number in range(300))
    assert aw("import", json_lines(aw, *lines))["active"] == len(aw("list")) == 300
    assert "[[global-2]]" in (aw.drive / "MEMORY.md").read_text("utf-8")
    assert aw.commits() == 1


def test_a_drive_that_refuses_leaves_nothing_held(aw):
    aw.keep_by_hand({})
    aw.git(aw.drive, "checkout", "-q", "--detach")
    aw.refused("import", GRAPH)
    assert everything(aw, "quarantined") == {}


def test_the_source_is_only_read_and_a_dry_run_stores_nothing(aw):
    source = database(aw, "PRAGMA journal_mode = WAL")
    before, planned = exactly(source.parent), aw("import", source, "--dry-run")
    assert not aw.drive.exists()
    assert not aw.state.exists()
    assert aw("import", source) == planned | {"dry_run": False}
    assert exactly(source.parent) == before


def test_rows_that_a_running_tool_has_only_logged_are_read(aw):
    source = database(aw, "PRAGMA journal_mode = WAL")
    with closing(sqlite3.connect(source, isolation_level=None)) as running:
        running.execute(
            "INSERT INTO entries (content, created_at) VALUES ('Use pnpm', 1798750950278)"
        )
        assert aw("import", source)["read"] == 13


def test_an_export_has_the_active_entries_in_devins_shape_and_imports_back(aw):
    aw("import", database(aw))
    out = aw.root / "out.jsonl"
    assert aw("export", "--out", out)["exported"] == 7
    assert aw.run("export").stdout == out.read_text("utf-8")
    lines = [json.loads(line) for line in out.read_text("utf-8").splitlines()]
    assert set().union(*lines) == {
        "id",
        "ts",
        "iso",
        "content",
        "tags",
        "source",
        "source_rowid",
        "supersedes",
        "workspace",
    }
    assert aw("import", out)["imported"] == 0
    aw("import", out, "--drive", aw.root / "second")
    again = map(json.loads, aw.run("export", "--drive", aw.root / "second").stdout.splitlines())
    assert {e["content"]: e | {"id": ""} for e in again} == {
        e["content"]: e | {"id": ""} for e in lines
    }


def test_export_overwrites_only_an_earlier_export(aw):
    aw("retain", "Deploys go out on Fridays")
    assert [aw("export", "--out", "out.jsonl")["exported"] for _ in range(2)] == [1, 1]
    theirs = write(aw.project / "memory.db", "theirs")
    assert aw.refused("export", "--out", theirs)["error"] == "bad_input"
    assert theirs.read_text() == "theirs"
