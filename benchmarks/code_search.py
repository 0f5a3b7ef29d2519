"""Code search: how often it finds the right file, and how long it takes.

    python benchmarks/code_search.py [--sources FOLDER] [--sizes 5000 50000]

The queries are in ../shared/data/code-queries. The projects that they are about are downloaded as
source packages, unless `--sources` names a folder that holds them unpacked.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sysconfig
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

from bench import BARE_PYTHON, Machine, describe, machine

from afterwit.code.service import CodeIndex
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace

QUERIES = Path(__file__).parents[2] / "shared" / "data" / "code-queries"
PACKAGES = {"flask": "flask-3.1.3", "pre-commit": "pre_commit-4.7.0"}
SIZES = (5_000, 50_000)
ENVIRONMENT = dict(os.environ)  # With the real home, where pip has its settings.
Case = tuple[str, str]  # A query, and the file that answers it.


def main(sources: Path | None = None, sizes: Sequence[int] = SIZES) -> None:
    print(f"Code search ({describe()})\n")
    if QUERIES.exists():
        quality(sources)
    else:
        print(f"There are no queries at {QUERIES}, so only speed is measured.\n")
    if sizes:
        print(
            "| Files | MB | First `index` | ms a file | Idle `index` | Target | `git status` ",
            end="",
        )
        print(f"| `index`, 1 edit | `search` |\n{'|---' * 9}|")
    for size in sizes:
        with machine() as box:
            print(speed(box, size), flush=True)


def quality(sources: Path | None) -> None:
    with (
        machine() as box,
        patch.dict(os.environ, HOME=str(box.home), USERPROFILE=str(box.home)) as environment,
    ):
        environment["AFTERWIT_HOME"] = str(box.home / ".afterwit")
        ranks: dict[str, list[int]] = {}
        for name, package in PACKAGES.items():
            root = box.project / package
            shutil.copytree(sources / package, root) if sources else download(package, box.project)
            code = CodeIndex(Settings.load(box.home / "drive"), Workspace(root))
            rows = map(json.loads, (QUERIES / f"{name}.jsonl").read_text("utf-8").splitlines())
            ranks[f"Commit subjects, {name}"] = ranks_of(
                code, [(row["query"], row["file"]) for row in rows]
            )
        ranks["Commit subjects, both"] = [rank for some in ranks.values() for rank in some]
        root = box.project / PACKAGES["flask"]
        code = CodeIndex(Settings.load(box.home / "drive"), Workspace(root))
        tests = named_once(root, "tests/**/*.py", r"def test_(\w+_\w+_\w+)")
        headings = named_once(root, "docs/**/*.rst", r"\n(\w+ \w+ [\w ]+)\n[-=~]{3}")
        for what, cases, word in (("test's name", tests, "test"), ("heading", headings, "docs")):
            ranks[f"A {what}, as words"] = ranks_of(code, cases)
            backwards = [(" ".join(query.split()[::-1]), path) for query, path in cases]
            ranks[f"A {what}, words reversed"] = ranks_of(code, backwards)
            ranks[f'A {what}, words reversed, and "{word}"'] = ranks_of(
                code, [(f"{q} {word}", p) for q, p in backwards]
            )
    print("| Queries | Count | hit@1 | hit@5 |\n|---|---|---|---|")
    for name, found in ranks.items():
        first, top_five = (sum(rank < top for rank in found) / len(found) for top in (1, 5))
        print(f"| {name} | {len(found)} | {first:.2f} | {top_five:.2f} |")
    print()


def download(package: str, folder: Path) -> None:
    name, _, version = package.rpartition("-")
    pip = [
        shutil.which("pip") or "pip",
        "download",
        "--quiet",
        "--no-deps",
        "--no-binary",
        name,
        "--dest",
        str(folder),
    ]
    subprocess.run([*pip, f"{name}=={version}"], check=True, env=ENVIRONMENT)
    shutil.unpack_archive(folder / f"{package}.tar.gz", folder)


def ranks_of(code: CodeIndex, cases: Sequence[Case]) -> list[int]:
    """Counted from 0. A file that is not among the first five has rank 5."""
    answers = (([hit.path for hit in code.search(query, 5)], path) for query, path in cases)
    return [paths.index(path) if path in paths else 5 for paths, path in answers]


def named_once(root: Path, files: str, pattern: str) -> list[Case]:
    cases = [
        (name.replace("_", " "), path.relative_to(root).as_posix())
        for path in sorted(root.glob(files))
        for name in re.findall(pattern, path.read_text("utf-8"))
    ]
    counts = Counter(query for query, _ in cases)
    return random.Random(0).sample([case for case in cases if counts[case[0]] == 1], 50)


def speed(box: Machine, size: int) -> str:
    texts, written = list(pieces_of_real_code()), 0
    for number in range(size):
        path = (
            box.project / f"package{number // 500}" / f"part{number // 20}" / f"module{number}.py"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        written += path.write_bytes(texts[number % len(texts)] + b"\nrevision_%d = 1\n" % number)
    time.sleep(2)  # Git and afterwit both look twice at a file that is only just written.
    for arguments in (("init", "-q"), ("add", "-A"), ("-c", "gc.auto=0", "commit", "-qm", "Begin")):
        box.git(*arguments)
    index = ["afterwit", "index"]
    first = box.milliseconds(index)
    search = ["afterwit", "search", "parse the header of a message"]
    commands = {
        "python": BARE_PYTHON,
        "status": ["git", "status", "--porcelain"],
        "idle": index,
        "search": search,
    }
    ms = box.medians({name: (command, "") for name, command in commands.items()}, rounds=7)
    path.write_bytes(b"edited = True\n")
    edit = box.milliseconds(index)
    times = (ms["idle"], ms["python"] + 3 * ms["status"], ms["status"], edit, ms["search"])
    start = f"| {size:,} | {written / 1e6:.0f} | {first / 1000:.1f} s | {first / size:.2f} |"
    return start + "".join(f" {value:.0f} ms |" for value in times)


def pieces_of_real_code() -> Iterator[bytes]:
    """The top level of Python's own library, 100 lines at a time."""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        lines = path.read_bytes().splitlines(keepends=True)
        yield from (b"".join(lines[start : start + 100]) for start in range(0, len(lines), 100))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=SIZES)
    main(**vars(parser.parse_args()))
