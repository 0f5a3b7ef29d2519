"""Syncs a second as writers are added, beside plain git; and with writers killed at random.

Usage: python benchmarks/many_writers.py [ROUNDS]
"""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import Machine, describe, machine

WRITER = Path(__file__).with_name("sync_writer.py")


def with_afterwit(writers: int, rounds: int, kills: int = 0) -> float:
    """Syncs a second. Exits unless every acknowledged line is there exactly once."""
    with machine() as box:

        def start(number: int) -> subprocess.Popen:
            command = [
                sys.executable,
                WRITER,
                f"w{number}",
                str(rounds),
                box.home / f"w{number}.acknowledged",
            ]
            return subprocess.Popen(command, cwd=box.project, env=box.env)

        began, running, chance = (
            time.perf_counter(),
            [*map(start, range(writers))],
            random.Random(0),
        )
        for _ in range(kills):
            time.sleep(chance.uniform(0, 1.5))
            running[number := chance.randrange(writers)].kill()
            running[number].wait()
            running[number] = start(number)
        failures = [process.wait() for process in running]
        taken, drive = time.perf_counter() - began, box.home / "agent-memory"
        lines = {
            line
            for file in box.home.glob("*.acknowledged")
            for line in file.read_text().splitlines()
        }
        text = (drive / "findings.md").read_text()
        is_whole = len(lines) == writers * rounds and {
            text.count(f"- {line} [") for line in lines
        } == {1}
        if (
            any(failures)
            or not is_whole
            or "<<<<<<<" in text
            or box.git("fsck", "--no-dangling", cwd=drive)
        ):
            sys.exit("A line was lost or doubled, or the drive is damaged.")
        return writers * rounds / taken


def with_plain_git(writers: int, rounds: int) -> float:
    """The share of rounds in which `git pull --rebase` stops at a conflict."""
    with machine() as box:
        (box.home / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.com\n")
        (box.project / "findings.md").write_text("# Findings\n\n")
        for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Begin"]):
            box.git(*step)
        box.git("clone", "-q", "--bare", ".", str(box.home / "drive.git"))
        with ThreadPoolExecutor(writers) as pool:
            return sum(
                pool.map(lambda number: _plain_writer(box, number, rounds), range(writers))
            ) / (writers * rounds)


def _plain_writer(box: Machine, number: int, rounds: int) -> int:
    """Returns its failures. After one, it starts again from the remote's state."""
    clone, failures = box.home / f"clone{number}", 0
    box.git("clone", "-q", str(box.home / "drive.git"), str(clone))

    def succeeds(*arguments: str) -> bool:
        return not subprocess.run(
            ["git", *arguments], cwd=clone, env=box.env, capture_output=True
        ).returncode

    for round_number in range(rounds):
        with (clone / "findings.md").open("a") as file:
            file.write(f"- Writer w{number} made finding {round_number} here\n")
        succeeds("commit", "-qam", "Add a finding")
        while (has_pulled := succeeds("pull", "--rebase")) and not succeeds("push"):
            pass
        if not has_pulled:
            failures += 1
            succeeds("rebase", "--skip")
    return failures


if __name__ == "__main__":
    each = int(sys.argv[1]) if sys.argv[1:] else 50
    print(
        f"{describe()}\n\n| Writers | Syncs a second | `git pull --rebase` fails |\n|---|---:|---:|"
    )
    for count in (1, 4, 16):
        print(
            f"| {count} | {with_afterwit(count, each):.1f} | {with_plain_git(count, each):.0%} |",
            flush=True,
        )
    print(f"| 16, with 60 kills | {with_afterwit(16, each, kills=60):.1f} | |")
