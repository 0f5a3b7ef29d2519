"""How long `import` takes for generated notes, and again when it has them all already.

Usage: python benchmarks/imports.py [ENTRIES ...]
"""

import sys

import peers
from bench import Machine, describe, machine
from made_up_notes import Writer

_PER_HEADING = 50


def database(box: Machine, notes: list[str]) -> str:
    peers.fill_devin(box, notes)
    return "memory.db"


def markdown(box: Machine, notes: list[str]) -> str:
    lines = []
    for number, note in enumerate(notes):
        if number % _PER_HEADING == 0:
            lines.append(f"\n## Part {number}\n")
        lines.append(f"- {note}")
    (box.project / "notes.md").write_text("\n".join(lines) + "\n")
    return "notes.md"


if __name__ == "__main__":
    peers.install()
    print(f"{describe()}\n\n| Source | Entries | First run | Second run |\n|---|---:|---:|---:|")
    for source in (database, markdown):
        for count in map(int, sys.argv[1:] or (2500, 10_000)):
            with machine() as box:
                command = ["afterwit", "import", source(box, Writer().notes(count))]
                times = (f"{box.milliseconds(command) / 1000:.1f} s" for _ in range(2))
                print(f"| {source.__name__} | {count:,} | {' | '.join(times)} |")
