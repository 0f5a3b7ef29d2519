"""afterwit as a stranger gets it: installed by a tool, outside this checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from sandbox import SCRIPTS

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]
# Taken before any test changes HOME, where the installers have their settings and caches.
OWN_ENV = dict(os.environ)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["uv", "pipx"])
def test_set_up_a_session_an_undo_and_the_page_work(aw, installer, source):
    programs, tools = aw.root / "bin", aw.root / "tools"
    places = {
        "UV_TOOL_DIR": tools,
        "UV_TOOL_BIN_DIR": programs,
        "PIPX_HOME": tools,
        "PIPX_BIN_DIR": programs,
    }
    env = (
        OWN_ENV
        | {key: str(path) for key, path in places.items()}
        | {"PATH": f"{SCRIPTS}{os.pathsep}{OWN_ENV['PATH']}"}
    )
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(
            ["uv", "build", "-q", "--wheel", "-o", aw.root / "dist", ROOT], env=env, check=True
        )
        (package,) = (aw.root / "dist").glob("*.whl")
    install = ["uv", "tool", "install"] if installer == "uv" else ["pipx", "install"]
    subprocess.run(
        [*install, "-q", "--python", sys.executable, package], env=env, cwd=aw.root, check=True
    )
    aw.env["PATH"] = aw.env["PATH"].replace(str(SCRIPTS), str(programs))
    aw.fork_server = None  # It would run the working copy, not what was installed.

    assert list(tools.rglob("site-packages/onnxruntime")), "A plain install recalls by meaning."
    aw("setup", "claude", "--no-models")
    settings = json.loads((aw.home / ".claude/settings.json").read_text())
    hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    aw("retain", "Deploys go out on Fridays")
    told = aw.program(
        "sh",
        "-c",
        hook,
        stdin=json.dumps({"hook_event_name": "SessionStart", "cwd": str(aw.project)}),
    ).stdout
    assert str(aw.root) in hook
    assert "Fridays" in told
    aw.turn("echo 'def refund(): ...' > shop.py")
    assert aw("search", "refund")[0]["path"] == "shop.py"
    assert aw("undo")["files"] == ["shop.py"]
    assert aw("servers") == []
    command = [programs / "afterwit", "ui", "--no-open"]
    with subprocess.Popen(
        command, cwd=aw.project, env=aw.env, stdout=subprocess.PIPE, text=True
    ) as page:
        try:
            url, get = page.stdout.readline().strip(), build_opener(ProxyHandler({})).open
            assert b"Fridays" in get(url).read()
            assert get(url.replace("/?", "/static/style.css?")).status == 200
        finally:
            page.terminate()
