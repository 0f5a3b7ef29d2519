"""How reading the drive's history, and its first sync, grow with the number of commits.

Usage: python benchmarks/drive_history.py [COMMITS ...]

Each drive has 20 projects, the first ones much busier than the last. Of its commits, 78% retain an
entry, 10% supersede one, 10% retract one, 1% are edits by hand, and 1% are dreams that remove five.
Times are "wall / CPU" in seconds, where CPU includes git's.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench import Machine, describe, machine
from made_up_notes import Writer

from afterwit.memory.model.drive_format import commit_message, summary_of
from afterwit.memory.storage import tombstones
from afterwit.notes.note import Note

PROJECTS = 20
PAGE = "20"
ROUNDS = 5
MAX_FILE_SIZE = 500_000  # Where afterwit begins a project's next file.
ACTIONS = {"retain": 78, "supersede": 10, "retract": 10, "edit": 1, "dream": 1}


class File(NamedTuple):
    name: str
    workspace: str
    lines: list[bytes]

    @property
    def data(self) -> bytes:
        return f"---\nworkspace: {self.workspace}\n---\n# Notes\n\n".encode() + b"".join(self.lines)

    def id_of(self, line: bytes) -> str:
        return Note.parse(line.decode()[2:-1]).id_in(self.workspace)


class History:
    """A made-up drive, as a stream for `git fast-import`."""

    def __init__(self, commits: int) -> None:
        self.retracted: list[str] = []  # Ids in the first project, oldest first.
        self._commits = commits
        self._chance = random.Random(0)
        self._texts = Writer().notes(commits)

    def stream(self) -> Iterator[bytes]:
        """Yield the versions file by file, so that git stores each as a change to the last."""
        yield _blob(1, b"# Memory\n\n## Index\n")
        commits = {1: _commit(1, "Begin the memory\n", "MEMORY.md")}
        weights = [1 / (project + 2) for project in range(PROJECTS)]
        numbers = range(2, self._commits + 1)
        projects = self._chance.choices(range(PROJECTS), weights, k=len(numbers))
        file = File("", "", [])
        is_full = False
        for project, number in sorted(zip(projects, numbers, strict=True)):
            workspace = f"example.com/acme/p{project}"
            if is_full or workspace != file.workspace:
                file = File(f"projects/p{project}-{number}.md", workspace, [])
            message = self._edit(file, self._texts[number - 1])
            if project == 0 and message.startswith("retract"):
                self.retracted.append(message.split()[1])
            data = file.data
            is_full = len(data) > MAX_FILE_SIZE
            yield _blob(number, data)
            commits[number] = _commit(number, message, file.name)
        yield from (commits[number] for number in sorted(commits))

    def _edit(self, file: File, text: str) -> str:
        """Change a file, and return the message for that."""
        [action] = self._chance.choices(list(ACTIONS), list(ACTIONS.values()))
        line = f"- {text} [added: 2026-01-01; by: agent]\n".encode()
        if action == "edit":
            file.lines.append(f"- {text}\n".encode())
            return "Edit by hand\n"
        if action == "retain" or len(file.lines) < 6:
            file.lines.append(line)
            subject = f"retain: {summary_of(text)}"
            return commit_message(subject, "retain", "agent", [file.id_of(line)])
        if action == "dream":
            for _ in range(5):
                file.lines.pop(self._chance.randrange(len(file.lines)))
            return commit_message("dream: 5 removed", "dream", "dream")
        position = self._chance.randrange(len(file.lines))
        old = file.id_of(file.lines.pop(position))
        if action == "retract":
            return commit_message(f"retract: {old}", "retract", "user", [old])
        line = line.replace(b"]\n", f"; supersedes: {old}]\n".encode())
        file.lines.insert(position, line)
        subject = f"supersede: {summary_of(text)}"
        return commit_message(subject, "supersede", "agent", [file.id_of(line), old])


def _blob(number: int, data: bytes) -> bytes:
    return b"blob\nmark :%d\ndata %d\n%b\n" % (number, len(data), data)


def _commit(number: int, message: str, name: str) -> bytes:
    who = f"committer bench <bench@example.com> {1_700_000_000 + 600 * number} +0000"
    data = f"data {len(message.encode())}\n{message}"
    return f"commit refs/heads/main\n{who}\n{data}\nM 100644 :{number} {name}\n".encode()


def make_drive(box: Machine, commits: int) -> History:
    drive = box.home / "agent-memory"
    box.git("init", "-q", "-b", "main", str(drive))
    history = History(commits)
    command = ["git", "-c", "core.compression=1", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=drive, env=box.env, stdin=subprocess.PIPE) as importer:
        assert importer.stdin
        importer.stdin.writelines(history.stream())
    box.git("reset", "-q", "--hard", cwd=drive)
    return history


class Seconds(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} / {self.cpu:.2f}"


def timed(box: Machine, *arguments: str, program: str = "afterwit") -> Seconds:
    before = os.times()
    start = time.perf_counter()
    box.run([program, *arguments])
    wall = time.perf_counter() - start
    after = os.times()
    user = after.children_user - before.children_user
    seconds = Seconds(wall, user + after.children_system - before.children_system)
    print(seconds, *arguments, file=sys.stderr)
    return seconds


def median(box: Machine, *arguments: str) -> Seconds:
    walls, cpus = zip(*(timed(box, *arguments) for _ in range(ROUNDS)), strict=True)
    return Seconds(statistics.median(walls), statistics.median(cpus))


def measure(box: Machine, commits: int) -> dict[str, Seconds]:
    box.git("init", "-q")
    box.git("remote", "add", "origin", "https://example.com/acme/p0.git")
    history = make_drive(box, commits)
    box.run(["afterwit", "list", "--limit", "1"])  # Indexes the notes, which is not measured here.
    log = ("log", "--limit", PAGE)
    retracted = ("list", "--status", "retracted", "--limit", PAGE)
    notes = box.project / "notes.md"
    notes.write_text("- The importer reads this line\n")
    oldest = history.retracted[0]
    results = {
        "A page of `log`, no index yet": timed(box, *log),
        "A page of `log`": median(box, *log),
        "A page of retracted entries, the first time": timed(box, *retracted),
        "A page of retracted entries": median(box, *retracted),
        "`restore` of the oldest, the first time": timed(box, "restore", oldest),
        "`log` of that entry": median(box, "log", oldest),
        "`import` of a line, the first time": timed(box, "import", str(notes)),
        "`import` of a line": median(box, "import", str(notes)),
    }
    assert json.loads(box.run(["afterwit", "log", "--json", oldest]))[0]["action"] == "restore"
    elsewhere = (*other_project(box), *log)
    results["`log` in a project with no entries, the first time"] = timed(box, *elsewhere)
    results["`log` in a project with no entries"] = median(box, *elsewhere)
    results |= first_syncs(box)
    for work in (("dream",), ("import", str(notes))):
        shutil.rmtree(box.home / ".afterwit" / "cache" / "history")
        name = f"The slowest `retain` beside `{work[0]}`, no index yet"
        results[name] = slowest_retain_beside(box, *work)
        box.run(["afterwit", *log])
    return results


def other_project(box: Machine) -> tuple[str, str]:
    """Return the options for a project that has no entry, so that all of history is passed over."""
    other = box.project.with_name("other")
    box.git("init", "-q", str(other))
    box.git("remote", "add", "origin", "https://example.com/acme/other.git", cwd=other)
    return "--workspace", str(other)


def slowest_retain_beside(box: Machine, *arguments: str) -> Seconds:
    times = []
    command = ["afterwit", *arguments]
    with subprocess.Popen(command, cwd=box.project, env=box.env, stdout=subprocess.DEVNULL) as work:
        while not times or work.poll() is None:
            times.append(timed(box, "retain", f"Note {len(times)} came during {arguments[0]}"))
    assert work.returncode == 0
    return max(times)


def first_syncs(box: Machine) -> dict[str, Seconds]:
    """Time the push to an empty remote, and a clone that has a purged text to look out for."""
    drive = box.home / "agent-memory"
    name = tombstones.file_of(tombstones.of(Note("A text that was purged")))
    (drive / name).parent.mkdir(exist_ok=True)
    (drive / name).write_text(tombstones.CONTENTS)
    box.git("add", "-A", cwd=drive)
    box.git("commit", "-q", "-m", "Purge an entry", cwd=drive)
    plain = empty_remote(box, "plain.git")
    by_git = timed(box, "-C", str(drive), "push", "-q", str(plain), "HEAD", program="git")
    remote = empty_remote(box, "remote.git")
    box.run(["afterwit", "drive", "remote", str(remote)])
    assert not box.git("for-each-ref", cwd=remote)
    pushing = timed(box, "sync")
    with machine() as second:
        cloning = timed(second, "drive", "clone", str(remote))
    return {
        "The first `sync`": pushing,
        "A plain `git push` of the same": by_git,
        "`drive clone`, after a purge": cloning,
    }


def empty_remote(box: Machine, name: str) -> Path:
    remote = box.home / name
    box.git("init", "-q", "--bare", str(remote))
    box.git("config", "receive.autoGc", "false", cwd=remote)
    return remote


def main() -> None:
    sizes = [int(argument) for argument in sys.argv[1:]] or [500, 5_000, 50_000]
    columns = []
    for commits in sizes:
        with machine() as box:
            columns.append(measure(box, commits))
    print(describe())
    print("| Commits | " + " | ".join(f"{size:,}" for size in sizes) + " |")
    print("|---|" + "---:|" * len(sizes))
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(str(column[name]) for column in columns) + " |")


if __name__ == "__main__":
    main()
