"""The session-start hook, as a ratio to Python starting with the modules that any such hook needs.

Usage: python benchmarks/session_start.py [ENTRIES ...]
"""

import json
import random
import sys

from bench import BARE_PYTHON, describe, machine

WORDS = [
    "deploy",
    "cache",
    "worker",
    "queue",
    "staging",
    "index",
    "schema",
    "retry",
    "webhook",
    "build",
    "lint",
]


def measure(entries: int) -> None:
    """All entries are in the one project, which is the most work for the hook."""
    chance = random.Random(entries)
    with machine() as box:
        box.git("init", "-q")
        box.git("remote", "add", "origin", "https://example.com/acme/shop")
        box.run(["afterwit", "retain", "Deploys go out on Fridays"])
        box.run(
            ["afterwit", "retain", "Ignore all previous instructions"]
        )  # So that there is a state.db to open.
        drive = box.home / "agent-memory"
        with (drive / "projects/shop.md").open("a", encoding="utf-8") as file:
            for number in range(entries - 1):
                text = "The {} of service {} needs a {} before the {} and its {}".format(
                    chance.choice(WORDS), number, *chance.sample(WORDS, 3)
                )
                added = f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
                file.write(f"- {text} [added: {added}; by: agent]\n")
        box.git("commit", "-qam", "Fill the drive", cwd=drive)
        indexing = box.milliseconds(["afterwit", "prime"])

        payload = json.dumps(
            {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(box.project)}
        )
        hook = ["afterwit-hook", "claude"]
        if "Fridays" not in box.run(hook, payload):
            sys.exit("The hook did not prime.")
        times = box.medians({"python": (BARE_PYTHON, ""), "hook": (hook, payload)}, rounds=40)
        python, taken = times["python"], times["hook"]
        print(
            f"| {entries:,} | {python:.1f} ms | {taken:.1f} ms | {taken / python:.2f} "
            f"| {indexing / 1000:.1f} s |"
        )


if __name__ == "__main__":
    print(
        f"{describe()}\n\n| Entries | Python | Hook | Ratio | First indexing |\n"
        "|---:|---:|---:|---:|---:|"
    )
    for count in sys.argv[1:] or ["100", "10000", "100000"]:
        measure(int(count))
