"""The hooks that set-up writes on Windows. PowerShell's are run if `pwsh` is on PATH."""

import json
import shutil
from pathlib import Path

import pytest
from sandbox import SCRIPTS, tree, write

from afterwit import hosts
from afterwit.config.state import State
from afterwit.hosts.host import app_folder
from afterwit.hosts.install import setup
from afterwit.hosts.wiring import Programs

PWSH = shutil.which("pwsh")
AWKWARD = "Ann O'Neil\u2019s R&D $HOME (100%)"
PLUGINS = Path(__file__).parents[3] / "plugins"
# For each host that uses PowerShell: the key of its command, and the event that primes.
POWERSHELL = [
    ("codex", "commandWindows", "SessionStart"),
    ("gemini", "command", "BeforeAgent"),
    ("cursor", "command", "sessionStart"),
    ("vscode", "windows", "SessionStart"),
    ("copilot", "powershell", "SessionStart"),
]
needs_powershell = pytest.mark.skipif(not PWSH, reason="PowerShell is not installed")


@pytest.fixture(autouse=True)
def in_the_sandbox(aw, monkeypatch):
    monkeypatch.setattr("os.environ", dict(aw.env))


def on_windows(folder):
    return Programs(
        f"{folder}/afterwit-hook.exe", f"{folder}/afterwit-mcp.exe", (), is_windows=True
    )


def handler_of(host, folder):
    values = (getattr(part, "value", None) for part in hosts.named(host).wiring(on_windows(folder)))
    first = next(filter(None, values))
    return first["Stop"][0] if host == "antigravity" else first


def in_powershell(aw, command, event):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(aw.project), "prompt": "é"}
    done = aw.program(
        *(PWSH, "-NoProfile", "-NonInteractive", "-Command", command),
        stdin=f"\ufeff{json.dumps(payload, ensure_ascii=False)}\r\n",
        cwd=aw.home,
        env={"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_powershell
@pytest.mark.parametrize(("host", "key", "event"), POWERSHELL)
def test_powershell_runs_the_hook_from_any_folder_and_never_fails(aw, host, key, event):
    aw("retain", "Deploys go out on Fridays")
    program = Path(shutil.copy(SCRIPTS / "afterwit-hook", aw.folder(AWKWARD) / "afterwit-hook.exe"))
    command = handler_of(host, program.parent)[key]
    assert "||" not in command  # Windows PowerShell 5.1 has none.
    assert "Fridays" in json.dumps(json.loads(in_powershell(aw, command, event)))
    write(program, "#!/bin/sh\nexit 2\n")
    assert in_powershell(aw, command, event) == ""
    program.unlink()
    assert in_powershell(aw, command, event) == ""


@needs_powershell
@pytest.mark.parametrize(("host", "key", "event"), POWERSHELL[:2])
def test_powershell_runs_a_plugins_hook(aw, host, key, event):
    aw("retain", "Deploys go out on Fridays")
    hooks = json.loads((PLUGINS / host / "hooks/hooks.json").read_bytes())["hooks"]
    command = hooks[event][0]["hooks"][0][key]
    assert "||" not in command
    assert "Fridays" in in_powershell(aw, command, event)


def test_claude_code_needs_no_shell_and_cmd_gets_no_quote():
    folder = "C:/Users/Ann O'Neil/R&D $x (100%)"
    claude = handler_of("claude", folder)
    assert (claude["command"], claude["args"]) == (f"{folder}/afterwit-hook.exe", ["claude"])
    start = r"cd /d C:\Users\Ann O'Neil\R^&D $x ^(100^%^)\ && .\afterwit-hook.exe"
    assert handler_of("jetbrains", folder)["command"] == f"{start} jetbrains & exit 0"
    assert handler_of("antigravity", folder)["command"] == f"{start} antigravity Stop & exit 0"


def test_a_later_set_up_replaces_them_and_removal_takes_them_out(aw, monkeypatch):
    def files():
        return {name: data for name, data in tree(aw.home).items() if ".afterwit/" not in name}

    def set_up_as_on_windows():
        state = State(aw.home / ".afterwit")
        changes, _ = setup.plan_all([*map(hosts.named, hosts.NAMES)], state, remove=False)
        setup.apply(changes, state)

    aw("setup", *hosts.NAMES)
    usual = files()
    monkeypatch.setattr(setup, "_programs", lambda: on_windows(f"C:/{AWKWARD}"))
    set_up_as_on_windows()
    assert b"exit 0" in files()[".junie/config.json"]
    aw("setup", *hosts.NAMES)
    assert {name: data.count(b"afterwit-hook") for name, data in files().items()} == {
        name: data.count(b"afterwit-hook") for name, data in usual.items()
    }
    set_up_as_on_windows()
    aw("setup", "--remove")
    assert [name for name, data in files().items() if b"afterwit-hook" in data] == []


def test_elsewhere_codex_keeps_the_hooks_that_the_user_has_trusted(aw):
    aw("setup", "codex")
    hooks = json.loads((aw.home / ".codex/hooks.json").read_bytes())["hooks"]
    command = f"{SCRIPTS}/afterwit-hook codex || true"
    for event, (group,) in hooks.items():
        timeout = 3 if event in ("SessionEnd", "Interrupt") else 10
        assert group == {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


@pytest.mark.parametrize("has_usual_file", [False, True])
def test_claude_desktops_package_gets_the_file_that_it_reads(aw, has_usual_file):
    package = aw.home / "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
    package.mkdir(parents=True)
    read_by_the_app = package / "claude_desktop_config.json"
    if has_usual_file:
        read_by_the_app = write(app_folder() / "Claude/claude_desktop_config.json", "{}")
    (change,) = (each for each in aw("setup") if each["host"] == "claude-desktop")
    assert aw.home / change["file"] == read_by_the_app
    entry = json.loads(read_by_the_app.read_bytes())["mcpServers"]["afterwit"]
    assert entry["args"] == ["--workspace", str(aw.home)]
