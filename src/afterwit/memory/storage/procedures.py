"""Reading the files that hold texts of several lines."""

from __future__ import annotations

from pathlib import Path

from afterwit.memory.model.entry import MAX_SCREENED
from afterwit.notes import procedure
from afterwit.system.git import Git


def on_disk(drive: Path, file: str) -> str:
    """Return such a text, or "" if its file is missing, too large or behind a link."""
    path = drive / file
    try:
        if path.is_symlink() or path.parent.is_symlink() or path.stat().st_size > MAX_SCREENED:
            return ""
        return _decoded(path.read_bytes())
    except OSError:
        return ""


def last_version(drive: Path, file: str) -> str:
    """Return such a text, from history if its file was removed. It is "" if there is none."""
    text = on_disk(drive, file)
    if text or not (drive / ".git" / "HEAD").exists():
        return text
    git = Git(drive)
    if not git.head():
        return ""
    revision = git.text("log", "-1", "--diff-filter=AM", "--format=%H", "HEAD", "--", file)
    if not revision:
        return ""
    return _decoded(git.run("cat-file", "blob", f"{revision}:{file}"))


def _decoded(data: bytes) -> str:
    return procedure.normalised(data.decode(errors="replace"))
