"""How often code search has the right file first, and among the first five."""

import json
import random
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bench import Machine
from code_projects import REPOSITORY, Version, print_table, search_code, unpacked

DATA = REPOSITORY.parent / "shared" / "data"
PACKAGES = {
    "django": "Django-3.2",
    "sympy": "sympy-1.6",
    "flask": "flask-3.1.3",
    "pre-commit": "pre_commit-4.7.0",
}
TOP = 5


class Case(NamedTuple):
    group: str
    query: str
    file: str


def main(
    box: Machine, versions: list[Version], projects: Sequence[str], sources: Path | None
) -> None:
    ranks: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name in projects:
        project = unpacked(PACKAGES[name], box, sources)
        cases = [case for case in cases_of(name, project.project) if exists(case, project)]
        answers = {version.name: list(searched(version, project, cases)) for version in versions}
        answers["Plain BM25"] = list(plain_bm25(project.project, cases))
        for engine, results in answers.items():
            for case, paths in zip(cases, results, strict=True):
                rank = paths.index(case.file) if case.file in paths else TOP
                ranks[case.group][engine].append(rank)
    rows = []
    for group, by_engine in ranks.items():
        count = len(by_engine["Plain BM25"])
        rows.append([group, str(count), *map(hit_rates, by_engine.values())])
    print_table(["hit@1 / hit@5", "Queries", *answers], rows)


def exists(case: Case, project: Machine) -> bool:
    return (project.project / case.file).exists()


def hit_rates(ranks: list[int]) -> str:
    return " / ".join(f"{sum(rank < top for rank in ranks) / len(ranks):.3f}" for top in (1, TOP))


def cases_of(name: str, root: Path) -> Iterator[Case]:
    is_reports = (DATA / "bug-reports" / f"{name}.jsonl").exists()
    file = DATA / ("bug-reports" if is_reports else "code-queries") / f"{name}.jsonl"
    group = f"Bug reports, {name}" if is_reports else "Commit subjects"
    for row in map(json.loads, file.read_bytes().splitlines()):
        yield Case(group, row["query"], row["file"])
    if name != "flask":
        return
    tests = named_once(root, "tests/**/*.py", r"def test_(\w+_\w+_\w+)")
    headings = named_once(root, "docs/**/*.rst", r"\n(\w+ \w+ [\w ]+)\n[-=~]{3}")
    for what, named, word in (("A test's name", tests, "test"), ("A heading", headings, "docs")):
        for query, path in named:
            backwards = " ".join(query.split()[::-1])
            yield Case(f"{what}, as words", query, path)
            yield Case(f"{what}, words reversed", backwards, path)
            yield Case(f'{what}, words reversed, and "{word}"', f"{backwards} {word}", path)


def named_once(root: Path, files: str, pattern: str) -> list[tuple[str, str]]:
    """Return a sample of the names that this pattern finds just once, each with its file."""
    named = [
        (name.replace("_", " "), path.relative_to(root).as_posix())
        for path in sorted(root.glob(files))
        for name in re.findall(pattern, path.read_text("utf-8"))
    ]
    counts = Counter(name for name, _ in named)
    return random.Random(0).sample([pair for pair in named if counts[pair[0]] == 1], 50)


def searched(version: Version, project: Machine, cases: list[Case]) -> Iterator[list[str]]:
    with version.server(project) as client:
        for case in cases:
            yield [hit["path"] for hit in search_code(client, query=case.query, limit=TOP)]


def plain_bm25(root: Path, cases: list[Case]) -> Iterator[list[str]]:
    """Search whole text files for any of a query's words, with SQLite's stemmer and BM25."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE files USING fts5(path, text, tokenize='porter')")
        for file in sorted(root.rglob("*")):
            if file.is_file() and b"\0" not in (data := file.read_bytes()):
                row = (file.relative_to(root).as_posix(), data.decode(errors="replace"))
                database.execute("INSERT INTO files VALUES (?, ?)", row)
        select = "SELECT path FROM files WHERE files MATCH ? ORDER BY rank LIMIT ?"
        for case in cases:
            words = dict.fromkeys(re.findall(r"[^\W_]+", case.query.lower()))
            expression = " OR ".join(f'"{word}"' for word in words)
            yield [path for (path,) in database.execute(select, [expression, TOP])]
