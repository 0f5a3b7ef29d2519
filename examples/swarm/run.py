"""Four agents find out why checkout is slow.

Each sees one system, and they talk only through two files of the drive.

The agents are scripts, so this needs no model. All else is real: four sessions at once, each
editing its own checkout.
"""

import json
import os
import subprocess
import sysconfig
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# For each agent: what it waits to read, and the file and line that it then writes.
PLAYS = {
    "load-balancer": [
        (
            "",
            "findings.md",
            "Checkout's p99 jumps to 4 s at the top of each hour, on all hosts alike",
        ),
        ("", "questions.md", "What happens on the hour in the runtime?"),
        ("expires together", "findings.md", "Conclusion: add jitter to the price cache's expiry"),
    ],
    "runtime": [
        ("", "findings.md", "Garbage collection pauses stay under 20 ms"),
        (
            "in the runtime?",
            "findings.md",
            "On the hour, request threads wait for a database connection",
        ),
        ("", "questions.md", "What fills the connection pool?"),
    ],
    "database": [
        ("", "findings.md", "No single query takes over 15 ms"),
        (
            "fills the connection pool?",
            "findings.md",
            "The price query runs 9,000 times in one second, once an hour",
        ),
        ("", "questions.md", "Why does the cache miss every price at once?"),
    ],
    "cache": [
        ("", "findings.md", "The cache's hit rate is 99% over a day"),
        (
            "every price at once?",
            "findings.md",
            "Prices are loaded in one batch for one hour, so all of it expires together",
        ),
    ],
}

with tempfile.TemporaryDirectory() as home:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("AFTERWIT_")
    }
    env = inherited | {"HOME": home, "USERPROFILE": home, "CLAUDECODE": "1"}

    def afterwit(*arguments: str) -> dict:
        command = [Path(sysconfig.get_path("scripts"), "afterwit"), *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=home, env=env))

    def play(agent: str) -> None:
        checkout, deadline = (
            Path(afterwit("checkout", "--session", agent)["path"]),
            time.monotonic() + 120,
        )
        for awaited, file, line in PLAYS[agent]:
            while awaited not in "".join(path.read_text("utf-8") for path in checkout.glob("*.md")):
                if time.monotonic() > deadline:
                    raise SystemExit(f"{agent} never read {awaited!r}.")
                time.sleep(0.3)
                afterwit("sync", "--session", agent)
            with (checkout / file).open("a", encoding="utf-8") as notes:
                notes.write(f"- {line}\n")
            afterwit("sync", "--session", agent)

    with ThreadPoolExecutor(len(PLAYS)) as swarm:
        list(swarm.map(play, PLAYS))
    for name in ("questions.md", "findings.md"):
        print(f"==> {name}\n{Path(home, 'agent-memory', name).read_text('utf-8')}")
