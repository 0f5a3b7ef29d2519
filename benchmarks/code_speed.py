"""How long the code index takes to build, to check and to search. It needs Linux or macOS."""

import shutil
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench import BARE_PYTHON, Machine, machine
from code_projects import Version, print_table

# A small process of its own, since a child starts with its parent's peak memory.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
QUERIES = {
    "`search`, words": "parse the header of a message",
    "A symbol": "parse_header",
    "A report": """A header with a quoted boundary is parsed wrongly
Reading a multipart message from a file object fails if the Content-Type has parameters in quotes.
Traceback (most recent call last):
  File "/srv/app/package0/part1/module20.py", line 31, in parse_multipart
    key, params = parse_header(headers["content-type"])
ValueError: Invalid boundary in multipart form""",
}


def main(versions: list[Version], sizes: Sequence[int]) -> None:
    builds = []
    calls = []
    for size in sizes:
        with machine() as box:
            megabytes = make_project(box, size) / 1e6
            # Each version has the project to itself, since each would rebuild the other's index.
            for version in versions:
                shutil.rmtree(box.project / ".agent", ignore_errors=True)
                own = version.home(box)
                label = [f"{size:,} ({megabytes:.1f} MB)", version.name]
                builds.append([*label, *first_index(version, own)])
                calls.append([*label, *with_nothing_changed(version, own)])
    print_table(["Files", "Version", "First `index`", "CPU", "Largest process"], builds)
    floor = "Python's start + 3 × `git status`"
    print_table(["Files", "Version", floor, "`index`, nothing changed", *QUERIES], calls)


def make_project(box: Machine, size: int) -> int:
    """Write and commit that many files, and return how many bytes they have."""
    texts = list(pieces_of_real_code())
    written = 0
    for number in range(size):
        path = box.project / f"package{number // 500}/part{number // 20}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        written += path.write_bytes(texts[number % len(texts)] + b"\nrevision_%d = 1\n" % number)
    time.sleep(2)  # Git and afterwit both look twice at a file that is only just written.
    for arguments in (("init", "-q"), ("add", "-A"), ("-c", "gc.auto=0", "commit", "-qm", "Begin")):
        box.git(*arguments)
    return written


def pieces_of_real_code() -> Iterator[bytes]:
    """The top level of Python's own library, 100 lines at a time."""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        lines = path.read_bytes().splitlines(keepends=True)
        yield from (b"".join(lines[start : start + 100]) for start in range(0, len(lines), 100))


def first_index(version: Version, box: Machine) -> list[str]:
    """Return the time, the CPU time with that of its workers, and the peak memory."""
    start = time.perf_counter()
    output = box.run([sys.executable, "-c", MEASURE, *version.command(), "index"])
    seconds = time.perf_counter() - start
    cpu_seconds, peak = map(float, output.split())
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return [f"{seconds:.1f} s", f"{cpu_seconds:.1f} s", f"{megabytes:.0f} MB"]


def with_nothing_changed(version: Version, box: Machine) -> list[str]:
    commands = {
        "python": BARE_PYTHON,
        "status": ["git", "status", "--porcelain"],
        "index": [*version.command(), "index"],
        **{name: [*version.command(), "search", query] for name, query in QUERIES.items()},
    }
    times = box.medians({name: (command, "") for name, command in commands.items()}, rounds=7)
    floor = times.pop("python") + 3 * times.pop("status")
    return [f"{milliseconds:.0f} ms" for milliseconds in (floor, *times.values())]
