"""The drive's record of purged texts, by which every machine keeps them out.

Each is a file, named by a hash of the text, so two machines' records never clash.
"""

from __future__ import annotations

import hashlib
from pathlib import Path

from afterwit.notes.note import Note
from afterwit.system.git import Git

FOLDER = ".afterwit-purged"
CONTENTS = "format 1\n"


def of(note: Note) -> str:
    """Return the tombstone of a note. It is the same in every project, and in any letter case."""
    return hashlib.sha256(f"purged\0{note.gist}".encode(errors="replace")).hexdigest()[:32]


def file_of(tombstone: str) -> str:
    return f"{FOLDER}/{tombstone}"


def on_disk(drive: Path) -> set[str]:
    return {path.name for path in (drive / FOLDER).glob("*")}


def in_commit(git: Git, revision: str) -> set[str]:
    paths = git.paths("ls-tree", "-z", "--name-only", revision, f"{FOLDER}/") if revision else []
    return {path.rpartition("/")[2] for path in paths}
