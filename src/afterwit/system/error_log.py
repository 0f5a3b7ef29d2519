"""The log of what failed where nobody was watching, for `doctor` to read."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from afterwit.system import files

_MAX_BYTES = 256 * 1024
_TIME = "%Y-%m-%dT%H:%M:%SZ"


def log_file(home: Path) -> Path:
    return home / "afterwit.log"


def record(home: Path, masked_message: str) -> None:
    """Add a line. If even that fails, there is nowhere left to say so."""
    path = log_file(home)
    with suppress(OSError):
        files.private_folder(home)
        if path.exists() and path.stat().st_size > _MAX_BYTES:
            path.replace(path.with_suffix(".log.1"))
        with path.open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{time.strftime(_TIME, time.gmtime())} {' '.join(masked_message.split())}\n")


def recent(home: Path, hours: int = 24) -> list[str]:
    path = log_file(home)
    if not path.exists():
        return []
    earliest = time.strftime(_TIME, time.gmtime(time.time() - hours * 3600))
    return [
        line
        for line in path.read_text(encoding="utf-8", errors="replace").splitlines()
        if line >= earliest
    ]
