"""How far a real host's transcript lags.

That is the time from the start of a command until it, and the result before it, are written there.

Usage: python benchmarks/transcript_lag.py    (Linux, with the hosts of tests/harness/install.sh)
"""

import shlex
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 8
PLACES = (".claude/projects", ".codex/sessions", ".gemini/tmp", ".local/share/opencode")


def watch(number: int, log: Path) -> None:
    """Runs as the agent's command.

    The shell starts Python first, so a lag under about 30 ms reads as none.
    """
    start, waiting, lags = (
        time.monotonic(),
        {"call": f"mark-{number}-", "result": f"result-{number - 1}-"},
        {},
    )
    while waiting and time.monotonic() - start < 3:
        now = time.monotonic()
        files = (
            path
            for place in PLACES
            for path in Path.home().glob(f"{place}/**/*.[jd][sb]*")
            if path.is_file()
        )
        written = b"".join(map(Path.read_bytes, files)) + b"result--1-"
        for name in [name for name, mark in waiting.items() if mark.encode() in written]:
            lags[name] = now - start
            del waiting[name]
        time.sleep(0.005)
    with log.open("a") as file:
        print(lags.get("call", "inf"), lags.get("result", "inf"), file=file)
    print(f"result-{number}-")


def measure(host: str) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from real_hosts import session
    from sandbox import Sandbox

    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "lags")
        commands = (
            shlex.join([sys.executable, __file__, str(n), str(log), f"mark-{n}-"])
            for n in range(ROUNDS)
        )
        steps = [*({"shell": command} for command in commands), {"text": "Done."}]
        session(Sandbox(Path(folder)), host, [{"prompt": "Go.", "steps": steps}], host)
        columns = zip(
            *(map(float, line.split()) for line in log.read_text().splitlines()), strict=True
        )
        print(f"| {host} | {' | '.join(f'{max(column) * 1000:.0f} ms' for column in columns)} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        watch(int(sys.argv[1]), Path(sys.argv[2]))
    else:
        print(
            f"The worst of {ROUNDS}\n\n| Host | Its own call | The result before |\n|---|---:|---:|"
        )
        for name in ("claude", "codex", "gemini", "opencode"):
            measure(name)
