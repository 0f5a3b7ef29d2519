"""The arguments and options that several commands take."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import click
from click.shell_completion import CompletionItem

from afterwit.cli import output
from afterwit.cli.command import Call
from afterwit.memory.model.entry import MAX_SCREENED, Status
from afterwit.system.errors import AfterwitError

_MAX_COMPLETIONS = 100
_MAX_STDIN_BYTES = 4 * (MAX_SCREENED + 1)  # A character takes up to four bytes.


class _Count(click.types.IntParamType):
    """A whole number of at least 1."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        count = int(super().convert(value, param, ctx))
        if count < 1:
            self.fail("it must be at least 1.", param, ctx)
        return min(count, sys.maxsize)


COUNT = _Count()
tags_option = click.option(
    "--tags", multiple=True, metavar="A,B", help="Tags, separated by commas."
)
everywhere_option = click.option(
    "--all-workspaces", "everywhere", is_flag=True, help="Every project in the drive."
)
to_option = click.option(
    "--to", default="", metavar="NAME", help="The mounted drive that the entry is in."
)


def id_argument(
    name: str, status: Status, **settings: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare an id argument, which the shell completes from the entries with this status."""

    def complete(ctx: click.Context, _: click.Parameter, prefix: str) -> list[CompletionItem]:
        try:
            entries = ctx.ensure_object(Call).memory.entries(status)
        except (AfterwitError, OSError):
            return []
        matches = [entry for entry in entries if entry.id.startswith(prefix)]
        return [
            CompletionItem(entry.id, help=output.safe(entry.note.content[:60]))
            for entry in matches[:_MAX_COMPLETIONS]
        ]

    if settings.get("nargs"):
        metavar = "ID..."
    elif settings.get("required", True):
        metavar = "ID"
    else:
        metavar = "[ID]"
    return click.argument(name, metavar=metavar, shell_complete=complete, **settings)


def text_or_stdin(text: str) -> str:
    """Return a text argument, or standard input if it is `-`.

    Bytes that are not UTF-8 are kept, so that the operation can refuse them by name.
    """
    if text != "-":
        return text
    return sys.stdin.buffer.read(_MAX_STDIN_BYTES).decode("utf-8-sig", "surrogateescape")
