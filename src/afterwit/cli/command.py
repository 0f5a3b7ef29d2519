"""What all commands share: `--json`, `--drive`, `--workspace`, and the memory that those name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.shell_completion import CompletionItem

from afterwit.cli import output
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts import inside_an_agent
from afterwit.memory.model.actor import AGENT, USER, Actor
from afterwit.memory.model.entry import MAX_SCREENED, Entry, Outcome, Status
from afterwit.system.errors import AfterwitError

if TYPE_CHECKING:
    from afterwit.code.service import CodeIndex
    from afterwit.gateway.service import Servers
    from afterwit.memory.reader import Reader
    from afterwit.memory.service import Memory

_Store = TypeVar("_Store", bound="Reader | CodeIndex | Servers")


class Call:
    """One run of the program."""

    def __init__(self) -> None:
        self.as_json = False
        self.drive: str | None = None
        self.workspace: str | None = None
        self._notices: list[str] = []

    @cached_property
    def actor(self) -> Actor:
        """The agent, if this runs in an agent's shell; else the user."""
        return AGENT if inside_an_agent() else USER

    @cached_property
    def memory(self) -> Memory:
        from afterwit.memory.service import Memory

        if not self.actor.is_agent:
            return self.with_notices(Memory(*self.place, USER))
        from afterwit.provenance.recheck import traced_memory

        return self.with_notices(traced_memory(*self.place))

    @cached_property
    def reader(self) -> Reader:
        from afterwit.memory.reader import Reader

        return self.with_notices(Reader(*self.place, self.actor))

    @cached_property
    def place(self) -> tuple[Settings, Workspace | None]:
        return Settings.load(self.drive), Workspace.find(self.workspace)

    def with_notices(self, store: _Store) -> _Store:
        """Have its notices printed with the result."""
        store.notices = self._notices
        return store

    def report(self, data: object, lines: Iterable[str]) -> None:
        """Print the result: `data` for a program, `lines` for a person."""
        for notice in self._notices:
            output.notice(notice)
        output.result(data) if self.as_json else output.lines(lines)

    def report_entries(self, entries: list[Entry], *, if_none: str = "") -> None:
        self.report(
            [entry.as_json() for entry in entries],
            (line for entry in entries for line in output.entry(entry)),
        )
        if not entries and not self.as_json:
            drive = self.place[0].drive
            output.notice(
                if_none if drive.exists() else f"{if_none} There is no drive at {drive} yet."
            )

    def report_outcome(self, outcome: Outcome) -> None:
        related = [f"related: {entry.id}  {entry.note.content}" for entry in outcome.related or ()]
        remarks = [line for text in (*related, outcome.notice) for line in output.remark(text)]
        self.report(outcome.as_json(), [*output.entry(outcome.entry), *remarks])


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # "-----BEGIN …" and "--force is risky" are text. No option has a space in its name.
        if any(word.startswith("-") and len(word.partition("=")[0].split()) > 1 for word in args):
            ctx.ignore_unknown_options = True
        return super().parse_args(ctx, args)


def command(
    name: str, *, uses_memory: bool = True, reports: bool = True, **settings: Any
) -> Callable[[Callable[..., Any]], click.Command]:
    """A command whose function takes the `Call` first."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        made = click.command(name, cls=_Command, context_settings=settings)(
            click.pass_obj(function)
        )
        made.params += shared_options(uses_memory=uses_memory, reports=reports)
        return made

    return decorate


def shared_options(*, uses_memory: bool = True, reports: bool = True) -> list[click.Parameter]:
    as_json = _kept(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")
    return [*([as_json] if reports else []), *(place_options() if uses_memory else [])]


def place_options() -> list[click.Parameter]:
    """They may stand before or after the command's name."""
    return [
        _kept(
            ["--drive"],
            type=click.Path(),
            metavar="PATH",
            help="The drive, if not the configured one.",
        ),
        _kept(
            ["--workspace"],
            type=click.Path(),
            metavar="PATH",
            help="The project, if not the one you are in.",
        ),
    ]


def _kept(names: list[str], **settings: Any) -> click.Option:
    def keep(ctx: click.Context, option: click.Parameter, value: object) -> None:
        if value and option.name:
            setattr(ctx.ensure_object(Call), option.name, value)

    return click.Option(names, callback=keep, expose_value=False, **settings)


def text_or_stdin(text: str) -> str:
    """Bytes that are not UTF-8 are kept, for the operation to refuse by name."""
    return (
        sys.stdin.buffer.read(4 * MAX_SCREENED + 4).decode("utf-8-sig", "surrogateescape")
        if text == "-"
        else text
    )


def id_argument(
    name: str, status: Status, **settings: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An id, which the shell completes from the entries with this status."""

    def complete(ctx: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
        try:
            entries = [
                entry
                for entry in ctx.ensure_object(Call).memory.entries(status)
                if entry.id.startswith(start)
            ]
        except (AfterwitError, OSError):
            return []
        return [
            CompletionItem(entry.id, help=output.safe(entry.note.content[:60]))
            for entry in entries[:100]
        ]

    metavar = (
        "ID..." if settings.get("nargs") else "ID" if settings.get("required", True) else "[ID]"
    )
    return click.argument(name, metavar=metavar, shell_complete=complete, **settings)


class _Count(click.types.IntParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if (count := int(super().convert(value, param, ctx))) < 1:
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
