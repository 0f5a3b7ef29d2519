"""Code search beside version 0.2.0: whether it finds the right code, and how long it takes.

    python benchmarks/code_search.py [--projects django …] [--no-symbols] [--sizes 100 50000]

The queries are in ../shared/data. The projects that they are about are downloaded as source
packages, unless `--sources` names a folder that holds them unpacked. SymPy's reports measure only
while nothing is tuned on them: leave it out of `--projects` while you work.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import code_projects
import code_quality
import code_speed
import code_symbols
from bench import describe, machine

PROJECTS = tuple(code_quality.PACKAGES)
SIZES = (100, 5_000, 50_000)


def main(
    sources: Path | None = None,
    projects: Sequence[str] = PROJECTS,
    symbols: bool = True,
    release: bool = True,
    sizes: Sequence[int] = SIZES,
) -> None:
    print(f"Code search ({describe()})\n")
    with machine() as box:
        versions = code_projects.versions(box.home / "release") if release else [code_projects.THIS]
        if not code_quality.DATA.exists():
            print(f"There are no queries at {code_quality.DATA}.\n")
        elif projects:
            code_quality.main(box, versions, projects, sources)
        if symbols:
            code_symbols.main(box, versions, sources)
        if sizes:
            code_speed.main(versions, sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=Path)
    parser.add_argument("--projects", nargs="*", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--symbols", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--release", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--sizes", type=int, nargs="*", default=SIZES)
    main(**vars(parser.parse_args()))
