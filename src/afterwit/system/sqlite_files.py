"""Throwing away an SQLite file that another process may have open."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from afterwit.system.errors import Busy

_LOCK_TIMEOUT = 5.0
_DROP_EVERYTHING = """
    PRAGMA writable_schema = ON;
    DELETE FROM sqlite_master;
    PRAGMA user_version = 0;
    PRAGMA writable_schema = RESET;
    VACUUM;
"""


def discard(file: Path) -> None:
    """Delete a database. Windows deletes no open file, so there it may be left empty instead."""
    try:
        Path(f"{file}-journal").unlink(missing_ok=True)
        file.unlink(missing_ok=True)
    except PermissionError:
        if os.name != "nt":
            raise
        _empty(file)


def _empty(file: Path) -> None:
    try:
        with closing(sqlite3.connect(file, _LOCK_TIMEOUT, isolation_level=None)) as connection:
            connection.executescript(_DROP_EVERYTHING)
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            raise Busy(f"{file} is in use. Try again in a moment.") from None
        os.truncate(file, 0)  # It is damaged, so no reader has anything to lose.
