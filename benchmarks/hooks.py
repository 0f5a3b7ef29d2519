"""The hooks, as ratios to Python's start with `json, sqlite3, subprocess` plus one `git status`.

Usage: python benchmarks/hooks.py [NOTES ...]

The project has 300 files and 100 past sessions. Each prompt searches the notes and the history, and
each turn changes a file. `turn_hooks.py` has large projects.
"""

import json
import statistics
import sys
import time
from collections import defaultdict

import peers
from bench import BARE_PYTHON, Machine, describe, machine
from made_up_home import Size, fill, source_file
from made_up_notes import Writer
from stdio_client import connected

SESSIONS = 21
# Each session has two turns. The first prompt also draws up the list of files to watch.
STEPS = (
    ("Session start", "SessionStart"),
    ("First prompt", "UserPromptSubmit"),
    ("Turn end", "Stop"),
    ("Later prompt", "UserPromptSubmit"),
    ("Turn end", "Stop"),
)
COLUMNS = ("Session start", "First prompt", "Later prompt", "Turn end")


def times_of(
    box: Machine, writer: Writer, name: str, sessions: int
) -> tuple[dict[str, list[float]], int]:
    """Time the hooks of some sessions, and count the prompts at which notes were brought up."""
    times = defaultdict(list)
    reminded = 0
    for number in range(sessions):
        session = {"session_id": f"{name}-{number}", "cwd": str(box.project)}
        for column, event in STEPS:
            status = box.milliseconds(["git", "status", "--porcelain"])
            times["Floor"].append(box.milliseconds(BARE_PYTHON) + status)
            if event == "Stop":
                with source_file(box, number).open("a") as file:
                    file.write(f"# {name}\n")
            payload = {"hook_event_name": event, "prompt": writer.question(), **session}
            began = time.perf_counter()
            reply = box.run(["afterwit-hook", "claude"], json.dumps(payload))
            times[column].append((time.perf_counter() - began) * 1000)
            reminded += event == "UserPromptSubmit" and "additionalContext" in reply
            time.sleep(0.3)  # A person is slower than the workers that a hook has started.
    return times, reminded


def measure(notes: int) -> None:
    with machine() as box:
        writer = fill(box, Size(notes, sessions=100, files=300))
        with connected(box, "afterwit-mcp"):
            served, reminded = times_of(box, writer, "served", SESSIONS)
        alone, _ = times_of(box, writer, "alone", 5)
    if not reminded:
        sys.exit("No prompt brought a note up.")
    cells = [_beside_the_floor(served, column) for column in COLUMNS]
    cells.append(_beside_the_floor(alone, "Later prompt"))
    print(f"| {notes:,} | {statistics.median(served['Floor']):.0f} ms | {' | '.join(cells)} |")


def _beside_the_floor(times: dict[str, list[float]], column: str) -> str:
    taken = statistics.median(times[column])
    return f"{taken:.0f} ms ({taken / statistics.median(times['Floor']):.2f})"


if __name__ == "__main__":
    peers.install_model()
    print(f"{describe()}\n\n| Notes | Floor | {' | '.join(COLUMNS)} | Later prompt, no server |")
    print("|---:" * 7 + "|")
    for count in sys.argv[1:] or ["700", "10000", "100000"]:
        measure(int(count))
