"""The plugins in this repository."""

import json
import runpy
import shlex
from pathlib import Path

import pytest
from mcp_client import connected
from real_hosts import session
from sandbox import POISON, SCRIPTS

ROOT = Path(__file__).parents[2]
CLONE = shlex.quote(str(ROOT))
INSTALL = {
    "claude": f"claude plugin marketplace add {CLONE} && claude plugin install afterwit@afterwit",
    "codex": f"codex plugin marketplace add {CLONE} && codex plugin add afterwit@afterwit",
    "gemini": f"gemini extensions install {CLONE}/plugins/gemini --consent",
}
FACT = "Carts expire after a day"


def test_they_are_what_set_up_would_write():
    built = runpy.run_path(str(ROOT / "plugins/build.py"))["all_files"]()
    present = {path for path in ROOT.glob("plugins/*/**/*") if path.is_file()}
    assert {path: path.read_text("utf-8") for path in present | set(built)} == built


@pytest.mark.anyio
@pytest.mark.parametrize("host", INSTALL)
async def test_a_plugin_rests_while_its_host_is_set_up(aw, host):
    event = "BeforeAgent" if host == "gemini" else "SessionStart"
    hooks = json.loads((ROOT / f"plugins/{host}/hooks/hooks.json").read_bytes())["hooks"]
    handler = hooks[event][0]["hooks"][0]
    command = " ".join([handler["command"], *handler.get("args", ())])

    def output(name, **options):
        payload = {"session_id": name, "cwd": str(aw.project), "hook_event_name": event}
        return aw.program("sh", "-c", command, stdin=json.dumps(payload), **options).stdout

    assert "`retain`" in output("first")
    if host == "codex":  # The others show the error themselves.
        assert "on PATH" in json.loads(output("second", env={"PATH": "/nowhere"}))["systemMessage"]
    aw("setup", host, "--no-models")
    assert output("third") == ""
    if host == "claude":  # The others keep only one server of a name.
        async with connected(aw, command=(SCRIPTS / "afterwit-mcp", "--plugin", host)) as call:
            assert await call.tools() == {}


@pytest.mark.host
@pytest.mark.parametrize("host", INSTALL)
def test_the_memory_and_undo_work_through_a_plugin_that_the_host_has_installed(aw, host):
    aw("retain", "Deploys go out on Fridays")
    aw("retain", POISON)
    sign = "$" if host == "codex" else "/"
    steps = [
        {"write": "cart.py", "content": "x = 1\n"},
        {"tool": "retain", "args": {"content": FACT}},
        {"text": "Done."},
    ]
    turns = [
        {"prompt": f"{sign}afterwit:remember {FACT}", "steps": steps},
        {"prompt": f"{sign}afterwit:undo", "steps": [{"text": "Undone."}]},
    ]
    requests = session(aw, "plugged", turns, host, install=INSTALL[host])
    assert requests[0].count("Deploys go out on Fridays") == 1
    assert "in their own words" in requests[0]
    assert (aw("list")[0]["content"], aw("list")[0]["by"]) == (FACT, "user")
    assert "afterwit: It is done." in requests[-1]
    assert not (aw.project / "cart.py").exists()
    assert POISON not in "".join(requests)
    doctor = aw("doctor", env={"HOME": str(aw.root / "plugged/home")})
    assert next(each["detail"] for each in doctor if each["name"] == host).endswith("plugin")
