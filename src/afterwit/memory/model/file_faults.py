"""Accidents that befall a notes file, and would spread its notes or hide them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from afterwit.memory.model.location import ARCHIVE
from afterwit.notes import front_matter, markdown
from afterwit.notes.document import Document
from afterwit.system.patterns import deferred

# Front matter by which a file under `projects/` says that it is for every project.
GLOBAL_MARK = {"scope": "global"}
# How Dropbox, Nextcloud, Syncthing, ownCloud and Seafile name the losing side of a conflict.
_CONFLICTED_COPY = deferred(
    r"\([^()/]*(?:conflicted copy|case conflict|sfconflict)[^()/]*\)"
    r"|\.sync-conflict-\d{8}|_conflict-\d{8}",
    re.IGNORECASE,
)


def is_under_projects(file: str) -> bool:
    """Return whether a file of the drive is where the files of single projects are kept."""
    return file.lower().removeprefix(ARCHIVE).startswith("projects/")


def is_unclaimed(file: str, document: Document) -> bool:
    """Return whether a file stands among the projects' files, and does not say whose it is."""
    is_marked_global = document.fields.get("scope", "").lower() == GLOBAL_MARK["scope"]
    if not is_under_projects(file) or document.workspace or is_marked_global:
        return False
    return bool(document.text.strip())


def why_unclaimed(document: Document) -> str:
    """Return what to tell the user of a file for which `is_unclaimed` holds."""
    return (
        f"{document.name}:1 names no project, so no project is told its notes. Begin it with "
        "front matter that has `workspace: NAME`, or `scope: global` for every project."
    )


def why_skipped(file: str, document: Document) -> str:
    """Return why a file of the drive must not be read, or "" if nothing shows such a reason."""
    if _CONFLICTED_COPY.search(file):
        return (
            f"{document.name}:1 is a sync tool's conflicted copy, which may have notes that were "
            "retracted since. Move what you want of it to the original, and delete it."
        )
    claims = front_matter.workspace_lines(document.text)
    for claim in claims:
        if claim.workspace != claims[0].workspace:
            return (
                f"{document.name}:{claim.line} names a second project, so neither is told its "
                "notes. Keep one `workspace` in each file."
            )
    return ""


def blemishes(document: Document) -> Iterator[str]:
    """Describe what is wrong with a file that is read all the same."""
    claims = front_matter.workspace_lines(document.text)
    if claims and "workspace" not in front_matter.fields(document.head):
        is_on_top = document.body.lstrip().startswith("---")
        if is_on_top:
            yield f"{document.name}:1 begins front matter that no `---` closes. Close it."
        else:
            yield (
                f"{document.name}:1 stands above the front matter, whose `workspace` is on line "
                f"{claims[0].line}. Other tools will miss that. Move it below the closing `---`."
            )
    elif document.head.strip("\ufeff \t\r\n")[:3] in ("```", "~~~", "<!-"):
        yield f"{document.name}:1 opens a code fence or a comment above the front matter. Move it."
    unclosed = markdown.unclosed_line(document.body)
    if unclosed is not None:
        line = document.head.count("\n") + unclosed + 1
        yield (
            f"{document.name}:{line} opens a code fence or a comment that is never closed, so the "
            "notes below it are not read. Close it."
        )
