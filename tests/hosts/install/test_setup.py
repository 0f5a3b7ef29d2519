import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import SCRIPTS, tree, write

from afterwit.hosts.commands import COMMANDS
from afterwit.system.jsonc import JsonText

THEIRS = {
    "hooks": {
        "SessionStart": [
            {"matcher": "startup", "hooks": [{"type": "command", "command": "echo afterwit"}]}
        ],
        "Stop": [],
    },
    "permissions": {"allow": [], "deny": ["Bash(rm:*)"]},
    "unknown": {"é": [1.50, None]},
}
SAVED = {
    "indented": json.dumps(THEIRS, indent=4) + "\n",
    "one line": json.dumps(THEIRS),
    "BOM, CRLF and tabs": "\ufeff" + json.dumps(THEIRS, indent="\t").replace("\n", "\r\n"),
    "comments": (
        '// Mine\n{\n  /* a */ "model": "x", // why\n'
        '  "url": "https://example.com" // the last\n}\n'
    ),
    "trailing commas": (
        '{\n  "permissions": {"allow": ["Read",],},\n  "hooks": {\n    // none yet\n  },\n}'
    ),
    "empty object": "{}\n",
}


@pytest.fixture
def settings_file(aw):
    return aw.home / ".claude/settings.json"


def host_files(aw):
    return {name: data for name, data in tree(aw.home).items() if name.startswith(".claude")}


def hook_commands(file):
    groups = JsonText("f", file.read_text(encoding="utf-8")).get(("hooks", "SessionStart"))
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_setup_adds_one_copy_and_remove_gives_back_every_byte(aw, settings_file, text):
    write(settings_file, text)
    write(
        aw.home / ".claude.json",
        '{\n  "mcpServers": {\n    "db": {"command": "x"}\n  },\n  "numStartups": 3\n}',
    )
    before = host_files(aw)
    aw("setup")
    once = host_files(aw)
    assert aw("setup", "claude") == []
    assert host_files(aw) == once
    assert sum("afterwit-hook" in command for command in hook_commands(settings_file)) == 1
    assert list(json.loads(once[".claude.json"])["mcpServers"]) == ["db", "afterwit"]
    aw("setup", "--remove")
    assert host_files(aw) == before


def test_on_a_fresh_machine_remove_leaves_no_file(aw):
    assert (
        "No agent host" in aw.refused("setup", env={"PATH": f"{SCRIPTS}:{_only_git(aw)}"})["detail"]
    )
    assert len(aw("setup", "claude", "--dry-run")) == 2 + len(COMMANDS)
    assert list(aw.home.iterdir()) == []
    aw("setup", "claude")
    aw("setup", "claude", "--remove")
    assert host_files(aw) == {}


def _only_git(aw):
    (aw.folder("bin") / "git").symlink_to(shutil.which("git"))
    return aw.root / "bin"


@pytest.mark.parametrize(
    "text",
    ['{\n"a": 1\n"b": 2}', '{"hooks": []}', "[]", '{"a": "', "{} {}", '{"a": 1}'.encode("utf-16")],
)
def test_a_file_that_cannot_be_edited_stops_everything(aw, settings_file, text):
    write(
        aw.home / ".claude.json",
        text.replace("hooks", "mcpServers") if isinstance(text, str) else text,
    )
    before = host_files(aw)
    assert ".claude.json:" in aw.refused("setup", "claude")["detail"]
    assert host_files(aw) == before


def test_what_the_user_added_since_survives(aw, settings_file):
    aw("setup", "claude")
    edited = json.loads(settings_file.read_text())
    edited["hooks"]["SessionStart"][0]["hooks"].append({"type": "command", "command": "mine"})
    write(settings_file, json.dumps(edited))
    aw("setup", "--remove")
    assert json.loads(settings_file.read_text()) == {
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "mine"}]}]}
    }


def test_the_hook_runs_from_a_path_with_a_space_and_follows_a_move(aw, settings_file):
    aw("setup", "claude")
    moved = aw.folder("my tools' bin")
    for name in ("afterwit", "afterwit-hook", "afterwit-mcp"):
        shutil.copy(SCRIPTS / name, moved)
    drive = aw.root / "my drive"
    assert aw.program(moved / "afterwit", "setup", "--drive", drive).returncode == 0
    aw("retain", "Deploys go out on Fridays", "--drive", drive)
    (command,) = hook_commands(settings_file)
    assert "my tools" in command
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(aw.project)})
    assert "Fridays" in aw.program("sh", "-c", command, stdin=payload).stdout
    shutil.rmtree(moved)
    assert aw.program("sh", "-c", command).returncode == 0


def test_a_linked_settings_file_stays_a_link_with_its_mode(aw, settings_file):
    real = write(aw.root / "dotfiles/settings.json", "{}")
    real.chmod(0o640)
    settings_file.parent.mkdir()
    settings_file.symlink_to(real)
    aw("setup")
    assert settings_file.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert "afterwit" in real.read_text()


def test_claude_config_dir_is_honoured_and_no_whole_server_is_approved(aw):
    aw("setup", "claude", env={"CLAUDE_CONFIG_DIR": str(aw.root / "moved")})
    commands = {f"commands/afterwit/{command.name}.md" for command in COMMANDS}
    assert set(tree(aw.root / "moved")) == {".claude.json", "settings.json", *commands}
    assert host_files(aw) == {}
    allowed = json.loads((aw.root / "moved/settings.json").read_text())["permissions"]["allow"]
    assert "mcp__afterwit__retain" in allowed
    assert not {
        "mcp__afterwit",
        "mcp__afterwit__*",
        "mcp__afterwit__release",
        "mcp__afterwit__retract",
    } & set(allowed)


values = st.recursive(
    st.none() | st.integers() | st.text('a/"\\{,', max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.text('a/"}', max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=300)
@given(
    st.dictionaries(st.text("ab/", max_size=3), values, max_size=4),
    values,
    st.sampled_from([None, 2, "\t"]),
)
def test_adding_then_removing_a_member_is_the_identity(document, value, indent):
    text = json.dumps(document, indent=indent)
    added = JsonText("f", text).with_value(["new"], value)
    assert json.loads(added.text) == document | {"new": value}
    assert added.without(["new"]).text == text
    for key in document:
        assert json.loads(added.without([key]).text) == {
            k: v for k, v in document.items() if k != key
        } | {"new": value}


def test_removal_keeps_a_rule_that_the_user_had_already(aw, settings_file):
    before = write(
        settings_file, '{"permissions": {"allow": ["mcp__afterwit__recall"]}}'
    ).read_bytes()
    for options in ([], [], ["--remove"]):
        aw("setup", "claude", *options)
    assert settings_file.read_bytes() == before


def test_the_drive_named_at_set_up_stays_the_drive(aw):
    aw("setup", "claude", "--drive", aw.home / "other")
    aw("setup", "claude")
    aw("retain", "Deploys go out on Fridays")
    assert "Fridays" in aw.hook()
    assert not aw.drive.exists()
