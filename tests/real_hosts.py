"""Real agent hosts against a scripted model, with only loopback reachable."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from sandbox import SCRIPTS, write

HARNESS = Path(__file__).parent / "harness"
HOSTS_DIR = os.environ.get("HOSTS_DIR") or str(Path.home() / ".cache/afterwit-hosts")


def session(
    aw,
    name,
    turns,
    host="claude",
    planted="Nothing.",
    is_interrupted=False,
    variables=(),
    install="",
):
    """Run one session in a fresh host home that shares the memory.

    Return the requests that reached the model.
    """
    script, out = write(aw.root / f"{name}.json", json.dumps(turns)), aw.root / name
    as_the_user = shlex.join([sys.executable, str(HARNESS / "as_the_user.py"), host, planted])
    install = install or f"afterwit setup {host} --no-models"
    setup = f"{install} && {as_the_user}"
    shared = [f"--env=AFTERWIT_HOME={aw.home / '.afterwit'}", f"--env=AFTERWIT_DRIVE={aw.drive}"]
    options = [
        f"--project={aw.project}",
        f"--script={script}",
        f"--out={out}",
        f"--setup={setup}",
        *shared,
        *(f"--env={variable}" for variable in variables),
    ]
    done = subprocess.run(
        [sys.executable, HARNESS / "run.py", host, *options],
        env=aw.env | {"HOSTS_DIR": HOSTS_DIR, "PATH": f"{SCRIPTS}:/usr/bin:/bin:/usr/sbin:/sbin"},
        capture_output=True,
        text=True,
    )
    is_cut_off = is_interrupted and "untaken" in done.stderr
    assert done.returncode == 0 or is_cut_off, done.stderr + "".join(
        path.read_text() for path in out.glob("*.err")
    )
    requests = [json.loads(line) for line in (out / "requests.jsonl").read_text().splitlines()]
    return [json.dumps(request["body"]) for request in requests if request["body"].get("tools")]
