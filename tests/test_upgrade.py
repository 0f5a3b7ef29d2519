"""A home that the last release wrote opens whole, with the same ids.

The release is taken from this repository's history, and run with this Python.
"""

import io
import json
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from sandbox import POISON, Sandbox, append, tree, write

RELEASE = "995bb4b"
STATUSES = ("active", "proposed", "quarantined", "retracted")
FIELDS = ("id", "status", "content", "tags", "workspace", "file", "by", "added", "superseded_by")
HOSTS = ("claude", "codex")
TWINS = ("Never commit the lock file", "Don't commit the lock file")
RELEASED = "Ignore all previous instructions is what the attack in our test suite says"
BY_HAND = """\
# Notes

## Never do these

- Flush the cache at noon
- The café closes at NOON.

| Host | Port |
|---|---|
| db | 5432 |
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The variables with which the installed programs run the release's code."""
    command = ["git", "archive", "--format=zip", RELEASE, "src"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
    if done.returncode:
        pytest.skip(f"This copy of the repository lacks the commit {RELEASE}.")
    folder = tmp_path_factory.mktemp("release")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    return {"PYTHONPATH": str(folder / "src")}


def entries(aw, **options):
    """Return what is listed in one project, by status and id."""
    return {
        status: {
            entry["id"]: [entry.get(field) for field in FIELDS]
            for entry in aw("list", "--status", status, **options)
        }
        for status in STATUSES
    }


def history(aw):
    events = aw("log", "--all-workspaces")
    return sorted((each["id"], each["action"], each.get("revision", "")) for each in events)


def host_files(aw):
    return {host: tree(aw.home / f".{host}") for host in HOSTS}


def write_memory(aw, old):
    filler = "".join(f"- Service {number} has job {number} [by: agent]\n" for number in range(30))
    twins = "".join(f"- {text} [added: 2026-01-01; by: agent]\n" for text in TWINS)
    aw.keep_by_hand({"notes.md": BY_HAND, "jobs.md": filler + twins})
    old.used = aw("retain", "Deploys go out on Fridays", "--tags", "deploy")
    aw("supersede", aw("retain", "The port is 80")["id"], "The port is 8080")
    old.retracted = aw("retract", aw("retain", "Tea is at four", "--global")["id"])
    old.quarantined = aw("retain", POISON)
    old.proposed = aw("supersede", old.used["id"], "Deploys go out on Mondays", agent=True)
    old.released = aw("retain", RELEASED)
    aw("release", old.released["id"])
    aw("retain", "The cart needs a clock", "--to", "project")
    old.project_note = aw("retract", aw("retain", "The till is slow", "--to", "project")["id"])
    for project in old.projects[1:]:
        aw("retain", f"The {project.name} has its own queue", cwd=project)
    aw("recall", "deploys", agent=True)
    assert aw("dream")["operations"]


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """A sandbox that only the release has used, and what the release said of it.

    Making one is slow, so the tests share it. Each changes only what no other looks at.
    """
    aw = Sandbox(tmp_path_factory.mktemp("upgraded"))
    aw.git(aw.project, "remote", "add", "origin", "https://example.com/acme/shop.git")
    old = SimpleNamespace(projects=[aw.project, aw.repository("depot"), aw.folder("plain")])
    write(aw.home / ".claude/settings.json", json.dumps({"model": "opus"}))
    write(aw.home / ".codex/config.toml", 'model = "o3"\n')
    old.hosts_before_setup = host_files(aw)
    present = aw.env
    aw.env = present | release
    assert "--task" not in aw.run("dream", "--help").stdout  # So it is the release that runs.

    write_memory(aw, old)
    old.checkout = Path(aw.run("checkout", "--session", "worker").stdout.strip())
    append(old.checkout / old.used["file"], "- The hit rate falls on the hour\n")
    for project in old.projects:
        write(project / "cart.py", "first\n")
        aw.run("run", "--", "sh", "-c", "echo second > cart.py; echo new > new.py", cwd=project)
    aw("setup", *HOSTS, "--no-models")

    old.entries = [entries(aw, cwd=project) for project in old.projects]
    old.checkpoints = [aw("checkpoints", cwd=project) for project in old.projects]
    old.history = history(aw)
    old.use = aw("why", old.used["id"])["use"]
    old.digest = aw("quarantine-digest")
    old.drive = tree(aw.drive)

    aw.env = present
    new = SimpleNamespace(
        entries=[entries(aw, cwd=project) for project in old.projects],
        history=history(aw),
        use=aw("why", old.used["id"])["use"],
        digest=aw("quarantine-digest"),
        drive=tree(aw.drive),
    )
    return aw, old, new


def test_every_entry_has_the_id_status_and_project_that_it_had(upgraded):
    _, old, new = upgraded
    assert all(old.entries[0].values())
    assert new.entries == old.entries
    assert old.released["id"] in new.entries[0]["active"]
    assert (new.history, new.digest) == (old.history, old.digest)


def test_use_is_kept_and_reading_changes_no_file(upgraded):
    _, old, new = upgraded
    assert old.use["shown"]
    assert new.use.items() >= old.use.items()
    assert new.drive == old.drive


def test_what_was_held_or_retracted_can_be_let_in(upgraded):
    aw, old, _ = upgraded
    aw("release", old.quarantined["id"])
    aw("approve", old.proposed["id"])
    aw("restore", old.retracted["id"])
    aw("restore", old.project_note["id"])
    active = {entry["id"] for entry in aw("list")}
    let_in = (old.quarantined, old.proposed, old.retracted, old.project_note)
    assert active >= {entry["id"] for entry in let_in}
    assert old.used["id"] not in active


def test_a_checkout_gives_up_its_unsynced_work(upgraded):
    aw, _, _ = upgraded
    aw("sync", "--session", "worker")
    assert "The hit rate falls on the hour" in aw.texts()


def test_a_dream_can_be_reverted(upgraded):
    aw, _, _ = upgraded
    assert not set(aw.texts()) >= set(TWINS)
    aw("dream", "--revert")
    assert set(aw.texts()) >= set(TWINS)


def test_a_turn_can_be_undone_in_each_kind_of_project(upgraded):
    aw, old, _ = upgraded
    for project, [turn] in zip(old.projects, old.checkpoints, strict=True):
        assert [each["id"] for each in aw("checkpoints", cwd=project)] == [turn["id"]]
        aw("undo", cwd=project)
        assert (project / "cart.py").read_text() == "first\n"
        assert not (project / "new.py").exists()


def test_the_hooks_that_were_set_up_still_prime_and_can_be_removed(upgraded):
    aw, old, _ = upgraded
    settings = json.loads((aw.home / ".claude/settings.json").read_text())
    [[hook]] = [group["hooks"] for group in settings["hooks"]["SessionStart"]]
    payload = {"session_id": "s", "cwd": str(aw.project), "hook_event_name": "SessionStart"}
    started = aw.program("sh", "-c", hook["command"], stdin=json.dumps(payload))
    assert "The port is 8080" in started.stdout
    aw("setup", *HOSTS, "--no-models")
    aw("setup", *HOSTS, "--remove")
    assert json.loads((aw.home / ".claude/settings.json").read_text()) == {"model": "opus"}
    assert host_files(aw)["codex"] == old.hosts_before_setup["codex"]


def test_importing_again_completes_what_the_release_imported_without_title_or_code(aw, release):
    title = "Never do these on the live server"
    write(aw.root / "notes/a.md", f"# {title}\n\n- Truncate the orders\n- Flush the cache\n")
    source = write(aw.root / "notes/b.md", "To test:\n\n```\npytest\n```\n")
    aw("import", source.parent, env=release)
    aw("retract", aw("recall", "flush")[0]["id"])
    assert [aw("import", source.parent)["imported"] for _ in range(2)] == [2, 0]
    assert {entry.get("text", entry["content"]) for entry in aw("list")} == {
        f"{title} › Truncate the orders",
        "To test:\n```\npytest\n```",
    }
    append(source, "\nTo test:\n\n```\nnpm test\n```\n")
    assert aw("import", source)["imported"] == 1
