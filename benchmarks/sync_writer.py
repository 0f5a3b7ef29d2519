"""One of many writers: adds a line to its checkout, syncs, and notes the acknowledgement.

It may be killed and rerun.

Usage: python benchmarks/sync_writer.py NAME ROUNDS ACKNOWLEDGEMENTS
"""

import sys
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import AGENT
from afterwit.memory.service import Memory
from afterwit.sharing import checkouts

name, rounds, acknowledgements = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
acknowledgements.touch()
memory = Memory(Settings.load(), Workspace.find(), AGENT)
findings = checkouts.check_out(memory, name).path / "findings.md"
for number in range(len(acknowledgements.read_text().splitlines()), rounds):
    line = f"Writer {name} made finding {number} here"
    with findings.open("a+") as file:
        file.seek(0)
        file.write("" if line in file.read() else f"- {line}\n")
    checkouts.sync(memory, name)
    with acknowledgements.open("a") as file:
        file.write(f"{line}\n")
