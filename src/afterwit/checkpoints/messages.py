"""The words for a turn and for what it left out, which the hooks and the command line share."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

NO_PROJECT = (
    "Your home folder and / get no checkpoints: they hold too much that is private. "
    "Work in a project's folder."
)
_SUBJECT_LENGTH = 60
# A secret that starts within the subject has to be seen whole to be recognised.
_READ_AHEAD = 4000
_MAX_NAMED_PATHS = 20
# Codex's editors put what is open under headings of their own, and the request under this one.
_REQUEST_HEADING = re.compile(r"^## My request(?: for \w+)?:", re.MULTILINE | re.IGNORECASE)
_REQUEST_TAG = re.compile(r"</?user_(?:query|request)>", re.IGNORECASE)


def request_in(prompt: str) -> str:
    """Return what the user typed, without what the host or an editor put around it."""
    request = _REQUEST_HEADING.split(prompt.removeprefix("\ufeff"), maxsplit=1)[-1]
    if "<" not in request:
        return request.strip()
    from afterwit.transcripts.rows import user_rows

    return "".join(row.text for row in user_rows("", _REQUEST_TAG.sub("\n", request)))


def subject_of(prompt: str) -> str:
    """Return a turn's subject: the start of its prompt, on one line and with secrets masked."""
    from afterwit.screen.masking import mask  # It is slow to load, and a turn's end needs none.

    masked = mask(prompt.lstrip()[:_READ_AHEAD])
    printable = "".join(char for char in masked if char.isprintable() or char.isspace())
    one_line = " ".join(printable.split())
    # Masked again, since dropping characters may have put a secret together.
    start = mask(one_line[: _SUBJECT_LENGTH * 4]) or "(no prompt)"
    if len(start) > _SUBJECT_LENGTH:
        start = start[: _SUBJECT_LENGTH - 1] + "…"
    return f"agent checkpoint: {start}"


def listed(paths: Collection[str]) -> str:
    """Join the first few paths with commas, and count the rest."""
    first = sorted(paths)[:_MAX_NAMED_PATHS]
    text = ", ".join(_printable(path) for path in first)
    if len(paths) > len(first):
        text += f" and {len(paths) - len(first):,} more"
    return text


def by_reason(opening: str, reasons: Mapping[str, str]) -> list[str]:
    """Return one sentence for each reason, naming the paths that have it."""
    paths_by_reason: dict[str, list[str]] = {}
    for path, reason in reasons.items():
        paths_by_reason.setdefault(reason, []).append(path)
    return [
        f"{opening} {listed(paths)}: {reason.rstrip('.')}."
        for reason, paths in paths_by_reason.items()
    ]


def left_out(skipped: Mapping[str, str], uncommitted: Mapping[str, str]) -> list[str]:
    """Return the warnings about what a checkpoint, or its commit on the branch, leaves out."""
    return by_reason("Undo does not cover", skipped) + by_reason("Not committed:", uncommitted)


def head_moved(who: str, head_move: Sequence[str]) -> str:
    """Return the sentence that says that a turn's commit is not undone with its files."""
    old, new = (commit[:12] for commit in head_move)
    sentence = f"{who} made a commit or moved the branch, which stays at {new}."
    if old:
        return f"{sentence} It was at {old} before."
    return sentence


def _printable(path: str) -> str:
    return path if path.isprintable() else ascii(path)
