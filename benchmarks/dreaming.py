"""Half a year of made-up use, with and without dreaming; and how a dream grows with the drive.

Usage: python benchmarks/dreaming.py [ENTRIES ...]
"""

import datetime
import os
import random
import statistics
import subprocess
import sys
import time
from types import SimpleNamespace
from unittest.mock import patch

from bench import Machine, describe, machine
from made_up_notes import Writer, fill_drive

from afterwit.config.settings import Settings
from afterwit.dream.service import Dreams
from afterwit.memory.model.actor import AGENT
from afterwit.memory.service import Memory
from afterwit.notes import dates

DAYS, LIFETIME = 180, 45
CHATTER = (
    "Waiting for build {}",
    "Currently running the tests of change {}",
    "I'll check ticket {} next",
)


class Use:
    """Each day, two new facts, three repeats and three remarks.

    A fact is asked about for 45 days, and may change once. Half of the changes supersede the old
    entry; in the other half the agent just adds the new value.
    """

    def __init__(self, memory: Memory) -> None:
        self.memory, self.chance = memory, random.Random(0)
        self.file = memory.settings.drive / "notes.md"
        self.facts: dict[
            str, tuple[int, int]
        ] = {}  # By subject: its value, and the day of its birth.
        self.sources: dict[str, set[str]] = {}  # By subject and value.
        self.users: list[str] = []

    def day(self, number: int) -> None:
        for _ in range(2):
            self.facts[name := "".join(self.chance.choices("bdfgklmnprstvz", k=6))] = (
                self.chance.randrange(999),
                number,
            )
            self._say(name, "The {} worker has a limit of {} jobs")
        for name in self.chance.choices(self.live(number), k=3):
            self._say(
                name,
                self.chance.choice(
                    ["{} worker has a limit of {} jobs", "The {} worker has the limit of {} jobs"]
                ),
            )
        for shape in CHATTER:
            self._write(shape.format(self.chance.randrange(10**6)), "agent")
        if number % 3 == 0:
            self._change(self.chance.choice(self.live(number)))
        if number % 10 == 0:
            self.users.append(f"Waiting for approval {number} is my rule")
            self._write(self.users[-1], "user")
        self.memory.prime()
        for name in self.chance.choices(self.live(number), k=6):
            self.memory.recall(f"{name}", limit=3)

    def live(self, day: int) -> list[str]:
        return [name for name, (_, born) in self.facts.items() if day - born < LIFETIME]

    def hits(self, names: list[str]) -> float:
        found = (self.memory.recall(f"limit of the {name} worker", limit=1) for name in names)
        pairs = zip(names, found, strict=True)
        return sum(
            bool(e) and self._key(name) in e[0].note.content.replace("the l", "a l")
            for name, e in pairs
        ) / len(names)

    def _key(self, name: str) -> str:
        return f"{name} worker has a limit of {self.facts[name][0]} jobs"

    def _change(self, name: str) -> None:
        if self.chance.random() < 0.5:
            lines = self.file.read_text().splitlines(keepends=True)
            self.file.write_text("".join(line for line in lines if name not in line))
            for topic in self.file.parent.glob("topics/*.md"):
                topic.write_text(
                    "".join(line for line in topic.read_text().splitlines(True) if name not in line)
                )
        self.sources.pop(self._key(name), None)
        self.facts[name] = (self.facts[name][0] + 1, self.facts[name][1])
        self._say(name, "The {} worker has a limit of {} jobs")

    def _say(self, name: str, shape: str) -> None:
        source = f"session:s{self.chance.randrange(10**9)}"
        self.sources.setdefault(self._key(name), set()).add(source)
        self._write(shape.format(name, self.facts[name][0]), "agent", f"source: {source}; ")

    def _write(self, text: str, by: str, source: str = "") -> None:
        with self.file.open("a") as file:
            file.write(f"- {text} [{source}added: {dates.today()}; by: {by}]\n")


def half_a_year(*, dreams: bool) -> None:
    start, day, sizes = datetime.datetime(2026, 1, 1), [0], []
    clock = SimpleNamespace(now=lambda *_: start + datetime.timedelta(day[0]))
    with machine() as box, patch.dict(os.environ, box.env, clear=True):
        box.run(["afterwit", "retain", "The first note", "--global"])
        use = Use(memory := Memory(Settings.load(), None, AGENT))
        with patch.object(
            dates, "datetime", SimpleNamespace(**vars(datetime) | {"datetime": clock})
        ):
            for day[0] in range(DAYS):
                use.day(day[0])
                if dreams:
                    Dreams(memory).dream()
                if day[0] % 30 == 29:
                    sizes.append(sum(not entry.location.is_archived for entry in memory.entries()))
            again = len(Dreams(memory).dream().operations) if dreams else ""
            text = "".join(file.read_text() for file in memory.settings.drive.rglob("*.md"))
            history = box.git("log", "--format=%B", cwd=memory.settings.drive)
            live = use.live(DAYS)
            lost = sum(
                source not in text for name in live for source in use.sources[use._key(name)]
            )
            untraced = sum(
                source not in text and source not in history
                for each in use.sources.values()
                for source in each
            )
            counts = (lost, untraced, sum(rule not in text for rule in use.users), again)
            cells = (
                ", ".join(map(str, sizes)),
                f"{use.hits(live):.2f}",
                f"{use.hits([*use.facts]):.2f}",
                *counts,
            )
            print(f"| {'Yes' if dreams else 'No'} | {' | '.join(map(str, cells))} |", flush=True)


def one_dream(entries: int) -> None:
    """The worst case: every file is overgrown, and one entry in a hundred is a duplicate."""
    with machine() as box:
        notes = Writer().notes(entries * 99 // 100)
        fill_drive(
            drive := box.home / "agent-memory",
            [*notes, *(f"{n}." for n in notes[::99])],
            "example.com/acme/shop",
        )
        for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Fill the drive"]):
            box.git(*step, cwd=drive)
        cells = []
        for _ in ("first", "next"):
            box.run(["afterwit", "prime"])
            began = time.perf_counter()
            process = subprocess.Popen(
                ["afterwit", "dream"], cwd=box.project, env=box.env, stdout=subprocess.DEVNULL
            )
            _, status, used = os.wait4(process.pid, 0)
            if status:
                sys.exit("The dream failed.")
            cells.append(f"{time.perf_counter() - began:.1f} s, {used.ru_maxrss / 1000:.0f} MB")
        print(f"| {entries:,} | {' | '.join(cells)} | {writers_wait(box)} |", flush=True)


def writers_wait(box: Machine) -> str:
    """The slowest `retain` beside three dreams, and the usual one with none."""

    def retain() -> float:
        return box.milliseconds(["afterwit", "retain", f"Written at {time.time_ns()}"])

    alone = statistics.median(retain() for _ in range(7))
    beside = []
    for _ in range(3):
        process = subprocess.Popen(
            ["afterwit", "dream"], cwd=box.project, env=box.env, stdout=subprocess.DEVNULL
        )
        while process.poll() is None:
            beside.append(retain())
        if process.returncode:
            sys.exit("The dream failed.")
    return f"{max(beside):.0f} ms | {alone:.0f} ms"


if __name__ == "__main__":
    print(
        f"{describe()}\n\n"
        "| Dreams | Unarchived, every 30 days | hit@1, facts in use | hit@1, all facts "
        "| Sources lost, of facts in use | Sources in no file or report | User's lost "
        f"| Second dream |\n{'|---' * 8}|"
    )
    for with_dreams in (False, True):
        half_a_year(dreams=with_dreams)
    print("\n| Entries | First dream | The next | Slowest `retain` beside one | `retain` alone |")
    print(f"{'|---:' * 5}|")
    for count in sys.argv[1:] or ["10000", "100000"]:
        one_dream(int(count))
