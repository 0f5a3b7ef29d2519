"""How often an anchor agrees with Python's `ast` on whether a function or class has changed.

Each pair of folders is two versions of one codebase, such as two releases of a package.

Usage: python benchmarks/anchors.py OLD NEW [OLD NEW]...
"""

import ast
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.memory.read.anchors import Anchors

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def main(folders: list[Path]) -> None:
    print("| In files that differ | Changed: stale | Gone: said to be gone | The same: stale |")
    print("|---|---:|---:|---:|")
    for old, new in zip(folders[::2], folders[1::2], strict=True):
        counts = Counter((truth, verdict) for _, truth, verdict in verdicts(old, new))
        totals = Counter(truth for truth, _ in counts.elements())
        cells = (
            f"{totals['changed'] - counts['changed', 'same']} of {totals['changed']}",
            f"{counts['gone', 'gone']} of {totals['gone']}",
            f"{totals['same'] - counts['same', 'same']} of {totals['same']}",
        )
        print(f"| {old.name} to {new.name} | {' | '.join(cells)} |")


def verdicts(old: Path, new: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each anchor, with what became of it according to `ast` and to afterwit."""
    before = Anchors(Workspace(old))
    after = Anchors(Workspace(new))
    for file in sorted(old.rglob("*.py")):
        path = file.relative_to(old)
        if not (new / path).is_file() or (new / path).read_bytes() == file.read_bytes():
            continue
        new_trees = _trees(new / path)
        for name, trees in _trees(file).items():
            truth = "same" if trees <= new_trees[name] else "changed"
            if not new_trees[name]:
                truth = "gone"
            anchor = f"{path.as_posix()}#{name}"
            verdict = "same"
            for stale in after.stale(anchor, before.hashes_of(anchor)):
                verdict = "gone" if stale.is_gone else "changed"
            yield anchor, truth, verdict


def _trees(file: Path) -> dict[str, Counter[str]]:
    trees = defaultdict(Counter)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, DEFINITIONS):
            trees[node.name][ast.dump(node)] += 1
    return trees


if __name__ == "__main__":
    main([Path(folder).resolve() for folder in sys.argv[1:]])
