"""Printing. Results go to standard output, notices to standard error, and no text can act on the terminal."""

from __future__ import annotations

import json
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from afterwit.memory.model.entry import Entry, Status
from afterwit.system.errors import AfterwitError
from afterwit.system.escape import UNSAFE, escape_unsafe

safe = escape_unsafe
_COLOURS = {
    Status.ACTIVE: "cyan",
    Status.PROPOSED: "yellow",
    Status.QUARANTINED: "red",
    Status.RETRACTED: "magenta",
}
_MARGIN = " " * 14


def result(data: object) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    click.echo(
        UNSAFE.sub(
            lambda character: json.dumps(character[0])[1:-1].replace("\x7f", "\\u007f"), text
        )
    )


def lines(styled: Iterable[str]) -> None:
    if text := "\n".join(styled):
        click.echo(text)


def notice(text: str) -> None:
    click.echo(dim(_masked(text)), err=True)


def failure(error: AfterwitError, *, as_json: bool) -> None:
    """A message may quote what was typed, so it is masked too."""
    detail = _masked(str(error))
    if as_json:
        result({"error": error.code, "detail": detail})
    else:
        click.echo(f"{click.style('Error:', fg='red', bold=True)} {safe(detail)}", err=True)


def _masked(text: str) -> str:
    from afterwit.screen.masking import mask

    return mask(text)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error, which appears once there is something to count."""
    with ExitStack() as shown:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars:
                bars.append(
                    shown.enter_context(
                        click.progressbar(length=total, label=label, file=sys.stderr)
                    )
                )
            bars[0].update(done - bars[0].pos)

        yield advance


def usage_error(error: click.UsageError) -> None:
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return
    if error.ctx:
        click.echo(
            f"{error.ctx.get_usage()}\nTry '{error.ctx.command_path} --help' for examples.\n",
            err=True,
        )
    message = error.format_message()
    if message.startswith(
        "Got unexpected extra argument"
    ):  # It would echo words that are a secret only in context.
        message = "Too many arguments. Put text that has spaces in quotes."
    failure(AfterwitError(message), as_json=False)


def dim(text: str) -> str:
    return click.style(safe(text), dim=True)


def entry(shown: Entry) -> Iterator[str]:
    note, colour = shown.note, _COLOURS[shown.status]
    yield f"{click.style(shown.id, fg=colour)}  {wrapped(note.content or '(text withheld)')}"
    if shown.context:
        yield _MARGIN + click.style(wrapped(f"under: {' › '.join(shown.context)}"), dim=True)
    if not shown.is_active:
        why = shown.reasons or (
            (f"superseded by {shown.superseded_by}",) if shown.superseded_by else ()
        )
        yield _MARGIN + click.style(
            safe(f"{shown.status.value}: {', '.join(why)}".removesuffix(": ")), fg=colour
        )
    if shown.conflicts_with:
        yield _MARGIN + click.style(
            f"conflicts with {', '.join(shown.conflicts_with)}", fg="yellow"
        )
    if shown.stale:
        yield _MARGIN + click.style(safe(f"stale: {', '.join(shown.stale)} is gone"), fg="yellow")
    facts = (
        shown.location.owner and f"from {shown.location.owner}",
        shown.location.file,
        note.added,
        note.by and f"by {note.by}",
        note.said and f"from your words of {note.said}",
        note.supersedes and f"supersedes {note.supersedes}",
        note.profile and f"on {note.profile}",
        " ".join(f"#{tag}" for tag in note.tags),
    )
    if any(facts):
        yield _MARGIN + dim(" · ".join(filter(None, facts)))


def remark(text: str) -> list[str]:
    return [_MARGIN + wrapped(text)] if text else []


def wrapped(text: str, margin: str = _MARGIN) -> str:
    """To the terminal's width. In a pipe a text stays one line, for grep."""
    if not sys.stdout.isatty():
        return safe(text)
    width = max(40, min(shutil.get_terminal_size().columns, 120) - len(margin))
    return f"\n{margin}".join(
        textwrap.wrap(safe(text), width, break_long_words=False, break_on_hyphens=False)
    )
