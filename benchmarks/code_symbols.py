"""Whether a search for a symbol gives each definition that Python's parser finds."""

import ast
import random
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import Machine
from code_projects import Version, print_table, search_code, unpacked
from stdio_client import Client

SAMPLE = 300
Place = tuple[str, int]  # A path and a line.


class Result(NamedTuple):
    """The places that a search gives as definitions, with the name that it gives each."""

    names: dict[Place, str | None]
    milliseconds: float


def main(box: Machine, versions: list[Version], sources: Path | None) -> None:
    project = unpacked("Django-3.2", box, sources)
    by_name: dict[str, dict[Place, str]] = defaultdict(dict)
    for place, full_name in parsed_definitions(project.project):
        by_name[full_name.rpartition(".")[2]][place] = full_name
    chance = random.Random(0)
    repeated = [name for name in sorted(by_name) if len(by_name[name]) > 1]
    expected = {name: by_name[name] for name in chance.sample(repeated, SAMPLE)}

    rows = []
    for version in versions:
        with version.server(project) as client:
            rows.append(row(version.name, partial(searched, client), expected))
    if shutil.which("rg"):
        rows.append(row("ripgrep", partial(grepped, project.project), expected))
    total = sum(map(len, expected.values()))
    header = [f"{SAMPLE} names, {total:,} definitions", "Found", "With their class", "Others"]
    print_table([*header, "A query"], rows)


def row(
    engine: str, search: Callable[[str], Result], expected: dict[str, dict[Place, str]]
) -> list[str]:
    found = named = others = 0
    times = []
    for name, places in expected.items():
        result = search(name)
        found += len(places.keys() & result.names.keys())
        named += len(places.items() & result.names.items())
        others += len(result.names.keys() - places.keys())
        times.append(result.milliseconds)
    return [engine, f"{found:,}", f"{named:,}", f"{others:,}", f"{statistics.median(times):.0f} ms"]


def parsed_definitions(root: Path) -> Iterator[tuple[Place, str]]:
    for file in sorted(root.rglob("*.py")):
        try:
            tree = ast.parse(file.read_bytes())
        except SyntaxError:  # A test's sample.
            continue
        for line, full_name in definitions_in(tree, ""):
            yield (file.relative_to(root).as_posix(), line), full_name


def definitions_in(parent: ast.AST, prefix: str) -> Iterator[tuple[int, str]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.lineno, prefix + node.name
            yield from definitions_in(node, f"{prefix}{node.name}.")
        else:
            yield from definitions_in(node, prefix)


def searched(client: Client, name: str) -> Result:
    """Ask with the default limit. 0.2.0 marks no definitions, so all of its results count."""
    start = time.perf_counter()
    hits = search_code(client, query=name)
    milliseconds = (time.perf_counter() - start) * 1000
    definitions = [hit for hit in hits if hit.get("role", "definition") == "definition"]
    names = {(hit["path"], hit["line"]): hit.get("symbol") for hit in definitions}
    return Result(names, milliseconds)


def grepped(root: Path, name: str) -> Result:
    command = ["rg", "--line-number", "--type=py", rf"\b(def|class) {name}\b", "."]
    start = time.perf_counter()
    output = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8").stdout
    milliseconds = (time.perf_counter() - start) * 1000
    lines = [line.split(":", 2) for line in output.splitlines()]
    places = [(Path(path).as_posix(), int(number)) for path, number, _ in lines]
    return Result(dict.fromkeys(places), milliseconds)
