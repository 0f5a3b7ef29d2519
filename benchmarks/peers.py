"""The tools that afterwit is compared with, installed once, and filled with the same notes."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bench import Machine

CACHE = Path(tempfile.gettempdir(), "afterwit-benchmarks")
DEVIN, DEVIN_SERVER = (
    str(CACHE / "python/bin" / name) for name in ("devin-memory", "devin-memory-mcp")
)
GRAPH_SERVER = str(CACHE / "node_modules/.bin/mcp-server-memory")
MODEL = CACHE / "afterwit/models/Xenova--all-MiniLM-L6-v2"


def install() -> None:
    if not Path(DEVIN).exists():
        subprocess.run([sys.executable, "-m", "venv", CACHE / "python"], check=True)
        subprocess.run(
            [CACHE / "python/bin/pip", "install", "-q", "devin-memory==0.3.1", "mcp"], check=True
        )
    if not Path(GRAPH_SERVER).exists():
        subprocess.run(
            ["npm", "install", "-s", "--prefix", CACHE, "@modelcontextprotocol/server-memory"],
            check=True,
        )
    install_model()


def install_model() -> None:
    home = f"AFTERWIT_HOME={CACHE / 'afterwit'}"
    subprocess.run(
        ["env", home, sys.executable, "-m", "afterwit", "models"],
        check=True,
        stdout=subprocess.DEVNULL,
    )


def make_vectors(box: Machine, name: str) -> None:
    """100,000 take minutes, so they are kept from one run to the next."""
    kept, used = CACHE / f"vectors-{name}.db", box.home / ".afterwit/cache/vectors.db"
    shutil.copytree(MODEL, box.home / ".afterwit/models" / MODEL.name, dirs_exist_ok=True)
    if kept.exists():
        used.parent.mkdir(exist_ok=True)
        shutil.copyfile(kept, used)
    box.run(["afterwit", "index"])
    shutil.copyfile(used, kept)


def fill_devin(box: Machine, notes: list[str]) -> None:
    box.run([DEVIN, "retain", notes[0]])
    with closing(sqlite3.connect(box.project / "memory.db")) as database, database:
        rows = ((text, 1_700_000_000_000 + at) for at, text in enumerate(notes[1:]))
        database.executemany("INSERT INTO entries (content, created_at) VALUES (?, ?)", rows)


def fill_graph(box: Machine, notes: list[str]) -> dict[str, str]:
    """Returns the variables that its server needs."""
    entities = (
        {"name": f"n{at}", "entityType": "note", "observations": [text]}
        for at, text in enumerate(notes)
    )
    file = box.home / "graph.jsonl"
    file.write_text("\n".join(json.dumps({"type": "entity", **entity}) for entity in entities))
    return {"MEMORY_FILE_PATH": str(file)}
