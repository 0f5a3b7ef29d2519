"""Set-up and the hooks, for every host."""

import json
import re
import shutil

import pytest
import tomlkit
from sandbox import SCRIPTS, tree, write

from afterwit.hosts import NAMES

CLAUDE = {"session_id": "s", "prompt_id": "1", "cwd": "PROJECT"}
CURSOR = {
    "conversation_id": "s",
    "generation_id": "1",
    "workspace_roots": ["PROJECT"],
    "cursor_version": "3",
}
VS_CODE = {
    "session_id": "s",
    "cwd": "PROJECT",
    "transcript_path": "/Code/User/workspaceStorage/1/transcripts/s.jsonl",
}
EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
HOOKED = {
    "claude": (CLAUDE, EVENTS),
    "codex": (CLAUDE, EVENTS),
    "gemini": (
        {"session_id": "s", "cwd": "PROJECT"},
        ("SessionStart", "BeforeAgent", "AfterAgent"),
    ),
    "cursor": (CURSOR, ("sessionStart", "beforeSubmitPrompt", "stop")),
    "devin": ({"session_id": "s", "prompt_id": "1"}, EVENTS),
    "vscode": (VS_CODE, EVENTS),
    "copilot": ({"session_id": "s", "cwd": "PROJECT"}, EVENTS),
    "jetbrains": ({"session_id": "s", "project_path": "PROJECT"}, EVENTS),
    "antigravity": (
        {"conversationId": "s", "workspacePaths": ["PROJECT"]},
        ("SessionStart", "PreInvocation", "Stop"),
    ),
}
THEIRS = {
    ".json": (
        '\ufeff{\r\n  // Mine\r\n  "mcpServers": {"other": {"command": "x"}},\r\n'
        '  "theme": "dark",\r\n}\r\n'
    ),
    ".toml": '\ufeff# Mine\r\nmodel = "m"\r\n\r\n[mcp_servers.other]\r\ncommand = "x" # theirs',
}


def configs(aw):
    return {name: data for name, data in tree(aw.home).items() if not name.startswith(".afterwit")}


def wired(aw, host):
    """The command for each event, as set-up wrote it."""
    aw("setup", host)
    found = {}
    for data in configs(aw).values():
        found |= re.findall(
            r'"(\w+)": \[\s*\{[^\]]*?"command": ("[^\n]*afterwit-hook[^\n]*")', data.decode()
        )
    return {event: json.loads(command) for event, command in found.items() if event != "hooks"}


def fire(aw, command, host, event):
    named = {} if host == "antigravity" else {"hook_event_name": event}
    payload = json.dumps(HOOKED[host][0] | named).replace("PROJECT", str(aw.project))
    env = {f"{host.upper()}_PROJECT_DIR": str(aw.project)} if host in ("devin", "copilot") else {}
    done = aw.program("sh", "-c", command, stdin=payload, cwd=aw.home, env=env)
    assert done.returncode == 0
    assert done.stderr == ""
    return done.stdout


@pytest.mark.parametrize("host", NAMES)
def test_set_up_adds_one_copy_and_removal_gives_back_every_byte(aw, host):
    files = [aw.home / change["file"] for change in aw("setup", host)]
    assert aw("setup", host) == []
    aw("setup", host, "--remove")
    assert configs(aw) == {}
    for file in (file for file in files if file.suffix in THEIRS and "commands" not in file.parts):
        write(file, THEIRS[file.suffix])
    before = configs(aw)
    assert before
    assert {change["host"] for change in aw("setup", "--dry-run")} >= {host}
    assert configs(aw) == before
    aw("setup", host)
    assert all(b"Mine" in configs(aw)[name] and b"afterwit" in configs(aw)[name] for name in before)
    assert aw("setup", host) == []
    aw("setup", "--remove")
    assert configs(aw) == before


@pytest.mark.parametrize("host", NAMES)
def test_a_broken_file_stops_set_up_and_is_left_alone(aw, host):
    *_, last = (aw.home / change["file"] for change in aw("setup", host, "--dry-run"))
    write(last, "{ [ broken")
    assert str(last) in aw.refused("setup", host)["detail"]
    assert list(configs(aw).values()) == [b"{ [ broken"]


@pytest.mark.parametrize("host", HOOKED)
def test_the_hooks_as_written_prime_once_and_make_a_turn_undoable(aw, host):
    spaced = aw.folder("with space")
    for program in ("afterwit", "afterwit-hook", "afterwit-mcp"):
        shutil.copy(SCRIPTS / program, spaced)
    aw.env["PATH"] = f"{spaced}:{aw.env['PATH']}"
    aw.fork_server = None  # A fork would not look on PATH, and so not be one of the copies.
    aw("retain", "Deploys go out on Fridays")
    commands = wired(aw, host)
    start, prompt, end = HOOKED[host][1]
    told = fire(aw, commands[start], host, start) + fire(aw, commands[prompt], host, prompt)
    write(aw.project / "a", "")
    if host == "antigravity":  # It forgets the context after each call of the model.
        assert fire(aw, commands[prompt], host, prompt) == told
    told += fire(aw, commands[end], host, end)
    assert told.count("Fridays") == 1
    assert "with space" in commands[start]
    assert aw("undo")["session"] == f"{host}/s"
    assert aw.git(aw.project, "status", "--porcelain") == ""
    assert any("last fired" in check["detail"] for check in aw("doctor") if check["name"] == host)


@pytest.mark.parametrize("host", ["cursor", "devin", "vscode", "copilot"])
def test_an_event_that_also_comes_through_claudes_settings_acts_once(aw, host):
    aw("retain", "Deploys go out on Fridays")
    told = ""
    for event in HOOKED[host][1]:
        for route in ("claude", host):
            told += fire(aw, f"afterwit-hook {route}", host, event)
            write(aw.project / route, event)
    assert told.count("Fridays") == 1
    assert [turn["session"] for turn in aw("checkpoints")] == [f"{host}/s"]


@pytest.mark.parametrize("host", HOOKED)
def test_a_hook_does_nothing_under_work_that_a_hook_started(aw, host):
    commands = wired(aw, host)
    before = tree(aw.home)
    assert [
        fire(aw, f"AFTERWIT_NESTED=1 {commands[event]}", host, event) for event in HOOKED[host][1]
    ] == [""] * 3
    assert tree(aw.home) == before


@pytest.mark.parametrize("before", ["", 'mcp_servers = { other = { command = "x" } }\n'])
def test_codex_gets_no_trust_and_no_blanket_approval(aw, before):
    config = write(aw.home / ".codex/config.toml", before)
    assert "/hooks" in aw.run("setup", "codex").stdout
    settings = tomlkit.parse(config.read_text())
    ours = settings["mcp_servers"]["afterwit"]
    assert "hooks" not in settings
    assert "default_tools_approval_mode" not in ours
    assert "retain" in ours["tools"]
    assert "retract" not in ours["tools"]
    aw("setup", "--remove")
    assert not config.exists() or tomlkit.parse(config.read_text()) == tomlkit.parse(before)


def test_doctor_names_a_broken_link(aw):
    aw.keep_by_hand(
        {"MEMORY.md": "- [[there]]\n- See [[gone|that]] and `[[ -f x ]]`\n", "there.md": ""}
    )
    assert [
        check["detail"].split(": ")[1][:9]
        for check in aw("doctor")
        if "links to" in check["detail"]
    ] == ["[[gone]]."]


@pytest.mark.parametrize("command", ["uvx", "/old/afterwit-mcp"])
def test_a_server_entry_of_the_users_own_keeps_its_options_and_stays(aw, command):
    file = write(
        aw.home / ".cursor/mcp.json",
        json.dumps({"mcpServers": {"afterwit": {"command": command, "args": ["x"]}}}),
    )
    for options in ([], ["--remove"]):
        aw("setup", "cursor", *options)
        entry = json.loads(file.read_text())["mcpServers"]["afterwit"]
        assert entry["args"] == ["x"]
        assert (entry["command"] == command) == (command == "uvx")


def test_removal_keeps_a_comment_below_a_table_that_the_user_added_to(aw):
    aw("setup", "codex")
    config = aw.home / ".codex/config.toml"
    write(
        config,
        config.read_text()
        + '[mcp_servers.afterwit.env]\nA = "b"\n\n# Mine\n[profiles.a]\nmodel = "y"\n',
    )
    aw("setup", "--remove")
    assert config.read_text().strip() == '# Mine\n[profiles.a]\nmodel = "y"'


def test_one_broken_host_does_not_hold_up_the_rest_and_no_folder_is_left(aw):
    aw("setup", "codex", "jetbrains")
    write(aw.home / ".gemini/settings.json", "{bad")
    assert "The rest was done" in aw.refused("setup", "--remove")["detail"]
    assert sorted(path.name for path in aw.home.iterdir()) == [".afterwit", ".gemini"]
