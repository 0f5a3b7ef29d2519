"""The prompt and turn-end hooks, and the first snapshot.

The hooks are given as ratios to Python's start plus one `git status`.

Usage: python benchmarks/turn_hooks.py TREE [COPIES ...]

TREE is copied side by side, with a line added to each file of each further copy so that git
cannot share their blobs.
"""

import json
import shutil
import statistics
import sys
import time
from pathlib import Path

from bench import BARE_PYTHON, Machine, describe, machine

HOOK = ["afterwit-hook", "claude"]
WARM_UP, ROUNDS = 22, 20  # From the twenty-first turn on, each one also lets an old one go.


def fill(box: Machine, tree: Path, copies: int) -> list[Path]:
    for number in range(copies):
        for file in Path(shutil.copytree(tree, box.project / f"copy{number}", symlinks=True)).rglob(
            "*"
        ):
            if number and file.is_file():
                file.write_bytes(file.read_bytes() + b"\n%d\n" % number)
    box.git("init", "-q")
    box.git("add", "-A")
    time.sleep(1.1)  # Git reads again, every time, a file that is no older than its index.
    box.git("-c", "gc.auto=0", "commit", "-qm", "Begin")
    return [box.project / name for name in box.git("ls-files", "-z").split("\0")[:-1]]


def payload(box: Machine, event: str) -> str:
    return json.dumps(
        {
            "hook_event_name": event,
            "session_id": "s",
            "cwd": str(box.project),
            "prompt": "Fix the cart",
        }
    )


def settle(box: Machine) -> None:
    """Wait for the worker, as a person who reads the answer does."""
    time.sleep(0.2)
    box.run(["afterwit", "checkpoints"])


def measure(tree: Path, copies: int) -> None:
    with machine() as box:
        files = fill(box, tree, copies)
        start = time.perf_counter()
        box.run(HOOK, payload(box, "SessionStart"))
        first_prompt = box.milliseconds(HOOK, payload(box, "UserPromptSubmit"))
        while not list(box.home.glob(".afterwit/checkpoints/*/index")):
            time.sleep(0.02)
        first_snapshot = time.perf_counter() - start
        box.run(HOOK, payload(box, "Stop"))
        settle(box)
        stored = sum(
            path.stat().st_size
            for path in (box.home / ".afterwit/checkpoints").rglob("*")
            if path.is_file()
        )

        rows = []
        for number in range(WARM_UP + ROUNDS):
            peer = box.milliseconds(BARE_PYTHON) + box.milliseconds(
                ["git", "status", "--porcelain"]
            )
            prompt = box.milliseconds(HOOK, payload(box, "UserPromptSubmit"))
            for file in files[number :: len(files) // 3][:3]:
                file.write_bytes(file.read_bytes() + b"# turn %d\n" % number)
            rows.append((peer, prompt, box.milliseconds(HOOK, payload(box, "Stop"))))
            settle(box)
        undo = box.milliseconds(["afterwit", "undo"])
        peer, prompt, end = (
            statistics.median(column) for column in zip(*rows[WARM_UP:], strict=True)
        )
        cells = (
            f"{len(files):,} ({sum(file.stat().st_size for file in files) / 1e6:.0f} MB)",
            f"{peer:.0f} ms",
            *(f"{hook:.0f} ms ({hook / peer:.2f})" for hook in (prompt, end)),
            f"{undo:.0f} ms",
            f"{first_snapshot:.1f} s, {stored / 1e6:.0f} MB",
            f"{first_prompt / 1000:.1f} s",
        )
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    print(
        f"{describe()}\n\n"
        "| Files | Peer | Prompt | Turn end | Undo | First snapshot | First prompt |"
    )
    print("|---:" * 7 + "|")
    for count in sys.argv[2:] or ["1", "10"]:
        measure(Path(sys.argv[1]), int(count))
