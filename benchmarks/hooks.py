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

ROUNDS = 31
COLUMNS = ("Session start", "Prompt", "Turn end", "Prompt, no server")


def times_of(box: Machine, writer: Writer, name: str) -> tuple[dict[str, list[float]], int]:
    """Time the hooks of some sessions, and count the prompts at which notes were brought up."""
    times = defaultdict(list)
    reminded = 0
    for number in range(ROUNDS):
        session = {"session_id": f"{name}-{number}", "cwd": str(box.project)}
        status = box.milliseconds(["git", "status", "--porcelain"])
        times["Floor"].append(box.milliseconds(BARE_PYTHON) + status)
        for column, event in zip(COLUMNS, ("SessionStart", "UserPromptSubmit", "Stop")):  # noqa: B905
            if event == "Stop":
                with source_file(box, number).open("a") as file:
                    file.write(f"# {name}\n")
            payload = {"hook_event_name": event, "prompt": writer.question(), **session}
            began = time.perf_counter()
            reply = box.run(["afterwit-hook", "claude"], json.dumps(payload))
            times[column].append((time.perf_counter() - began) * 1000)
            reminded += event == "UserPromptSubmit" and "additionalContext" in reply
            time.sleep(0.5)  # A person is slower than the workers that a hook has started.
    return times, reminded


def measure(notes: int) -> None:
    with machine() as box:
        writer = fill(box, Size(notes, sessions=100, files=300))
        with connected(box, "afterwit-mcp"):
            served, reminded = times_of(box, writer, "served")
        alone, _ = times_of(box, writer, "alone")
    if not reminded:
        sys.exit("No prompt brought a note up.")
    cells = [_beside_the_floor(served, column) for column in COLUMNS[:3]]
    cells.append(_beside_the_floor(alone, "Prompt"))
    print(f"| {notes:,} | {statistics.median(served['Floor']):.0f} ms | {' | '.join(cells)} |")


def _beside_the_floor(times: dict[str, list[float]], column: str) -> str:
    taken = statistics.median(times[column])
    return f"{taken:.0f} ms ({taken / statistics.median(times['Floor']):.2f})"


if __name__ == "__main__":
    peers.install_model()
    print(f"{describe()}\n\n| Notes | Floor | {' | '.join(COLUMNS)} |\n{'|---:' * 6}|")
    for count in sys.argv[1:] or ["700", "10000", "100000"]:
        measure(int(count))
