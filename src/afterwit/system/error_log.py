"""The log of what failed where nobody was watching, for `doctor` to read."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from afterwit.system import files

_MAX_BYTES = 256 * 1024
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def log_file(home: Path) -> Path:
    return home / "afterwit.log"


def record(home: Path, masked_message: str) -> None:
    """Add a line to the log. A failure is ignored, since there is nowhere left to report it."""
    path = log_file(home)
    timestamp = time.strftime(_TIME_FORMAT, time.gmtime())
    message = " ".join(masked_message.split())
    with suppress(OSError):
        files.private_folder(home)
        if path.exists() and path.stat().st_size > _MAX_BYTES:
            path.replace(path.with_suffix(".log.1"))
        with path.open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{timestamp} {message}\n")


def recent(home: Path, hours: int = 24) -> list[str]:
    """Return the lines of the last so many hours, oldest first."""
    path = log_file(home)
    if not path.exists():
        return []
    earliest = time.strftime(_TIME_FORMAT, time.gmtime(time.time() - hours * 3600))
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    return [line for line in lines if line >= earliest]  # Each begins with its timestamp.
