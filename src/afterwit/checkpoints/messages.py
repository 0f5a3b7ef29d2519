"""The words for a turn and for what it left out, which the hooks and the command line share."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from afterwit.screen.masking import mask

NO_PROJECT = "Your home folder and / get no checkpoints: they hold too much that is private. Work in a project's folder."
_SUBJECT_LENGTH = 60
_READ_AHEAD = (
    4000  # A secret that starts within the subject has to be seen whole to be known for one.
)
_MAX_NAMED = 20


def subject_of(prompt: str) -> str:
    printable = "".join(
        c for c in mask(prompt.lstrip()[:_READ_AHEAD]) if c.isprintable() or c.isspace()
    )
    start = mask(" ".join(printable.split())[: _SUBJECT_LENGTH * 4]) or "(no prompt)"
    return f"agent checkpoint: {start if len(start) <= _SUBJECT_LENGTH else start[: _SUBJECT_LENGTH - 1] + '…'}"


def listed(paths: Collection[str]) -> str:
    named = (path if path.isprintable() else ascii(path) for path in sorted(paths)[:_MAX_NAMED])
    return ", ".join(named) + (
        f" and {len(paths) - _MAX_NAMED:,} more" if len(paths) > _MAX_NAMED else ""
    )


def by_reason(opening: str, reasons: Mapping[str, str]) -> list[str]:
    """One sentence for each reason."""
    return [
        f"{opening} {listed([path for path in reasons if reasons[path] == reason])}: {reason.rstrip('.')}."
        for reason in dict.fromkeys(reasons.values())
    ]


def left_out(skipped: Mapping[str, str], uncommitted: Mapping[str, str]) -> list[str]:
    return [*by_reason("Undo does not cover", skipped), *by_reason("Not committed:", uncommitted)]
