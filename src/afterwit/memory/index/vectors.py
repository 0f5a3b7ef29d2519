"""Where the notes' vectors are kept, and from which text each is made."""

from __future__ import annotations

from pathlib import Path

from afterwit.search.vectors import Vectors, key_of


def note_vectors(home: Path) -> Vectors:
    return Vectors(home / "cache" / "vectors.db")


def text_of(context: str, content: str) -> str:
    """Return the text from which a note's vector is made."""
    return f"{context}\n{content}".strip()


def text_key(context: str, content: str) -> int:
    """Return the key under which a note's vector is stored."""
    return key_of(text_of(context, content))
