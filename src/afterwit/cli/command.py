"""What all commands share: `--json`, `--drive`, `--workspace`, and the memory that those name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import click

from afterwit.cli import output
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts import inside_an_agent
from afterwit.hosts.sessions import project_of_a_shell
from afterwit.memory.model.actor import AGENT, USER, Actor
from afterwit.memory.model.entry import Entry, Outcome

if TYPE_CHECKING:
    from afterwit.code.service import CodeIndex
    from afterwit.gateway.service import Servers
    from afterwit.history.service import History
    from afterwit.memory.reader import Reader
    from afterwit.memory.service import Memory

AFTER_DASHES = "afterwit.after_dashes"  # A key of click's `Context.meta`.
_Store = TypeVar("_Store", bound="Reader | CodeIndex | History | Servers")


class Call:
    """One run of the program: its shared options, what they name, and how it prints."""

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
    def settings(self) -> Settings:
        return Settings.load(self.drive)

    @cached_property
    def project(self) -> Workspace | None:
        if self.actor.is_agent and not self.workspace:
            return project_of_a_shell(self.settings.home)
        return Workspace.find(self.workspace)

    @cached_property
    def memory(self) -> Memory:
        """The memory. An agent's writes are traced to its session."""
        from afterwit.memory.service import Memory

        if not self.actor.is_agent:
            return self.with_notices(Memory(self.settings, self.project, USER))

        from afterwit.provenance.recheck import traced_memory

        return self.with_notices(traced_memory(self.settings, self.project))

    @cached_property
    def reader(self) -> Reader:
        """The memory for reading only, which loads faster."""
        from afterwit.memory.reader import Reader

        return self.with_notices(Reader(self.settings, self.project, self.actor))

    def with_notices(self, store: _Store) -> _Store:
        """Return a store, having arranged for its notices to be printed with the result."""
        store.notices = self._notices
        return store

    def report(self, data: object, lines: Iterable[str]) -> None:
        """Print the result: `data` for a program, `lines` for a person."""
        for notice in self._notices:
            output.notice(notice)
        if self.as_json:
            output.print_json(data)
        else:
            output.print_lines(lines)

    def report_entries(self, entries: list[Entry], *, if_none: str = "") -> None:
        """Print entries. If there are none, a person is told `if_none`."""
        lines = chain.from_iterable(map(output.entry_lines, entries))
        self.report([entry.as_json() for entry in entries], lines)
        if entries or self.as_json:
            return
        if self.settings.drive.exists():
            output.notice(if_none)
        else:
            output.notice(f"{if_none} There is no drive at {self.settings.drive} yet.")

    def report_outcome(self, outcome: Outcome) -> None:
        """Print the entry that an operation left, with its related entries and its notice."""
        lines = list(output.entry_lines(outcome.entry))
        for entry in outcome.related or ():
            lines += output.remark(f"related: {entry.id}  {entry.note.content}")
        lines += output.remark(outcome.notice)
        self.report(outcome.as_json(), lines)


class _Command(click.Command):
    """A command whose text arguments may begin with a dash."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if any(_is_text_with_a_dash(argument) for argument in args):
            ctx.ignore_unknown_options = True
        if "--" in args:  # Click drops it, and so forgets which arguments came after it.
            ctx.meta[AFTER_DASHES] = args[args.index("--") + 1 :]
        return super().parse_args(ctx, args)


def _is_text_with_a_dash(argument: str) -> bool:
    # "-----BEGIN …" and "--force is risky" are text. No option has a space in its name.
    name, _, _ = argument.partition("=")
    return name.startswith("-") and len(name.split()) > 1


def command(
    name: str, *, uses_memory: bool = True, reports: bool = True, **settings: Any
) -> Callable[[Callable[..., Any]], click.Command]:
    """Declare a command with the shared options. Its function takes the `Call` first."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        as_command = click.command(name, cls=_Command, context_settings=settings)
        new_command = as_command(click.pass_obj(function))
        new_command.params += shared_options(uses_memory=uses_memory, reports=reports)
        return new_command

    return decorate


def shared_options(*, uses_memory: bool = True, reports: bool = True) -> list[click.Parameter]:
    """Return `--json` if a command reports, and `--drive` and `--workspace` if it uses those."""
    options: list[click.Parameter] = []
    if reports:
        options.append(
            _call_option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")
        )
    if uses_memory:
        options += place_options()
    return options


def place_options() -> list[click.Parameter]:
    """Return `--drive` and `--workspace`, which may stand before or after a command's name."""
    return [
        _call_option(
            ["--drive"],
            type=click.Path(),
            metavar="PATH",
            help="The drive, if not the configured one.",
        ),
        _call_option(
            ["--workspace"],
            type=click.Path(),
            metavar="PATH",
            help="The project, if not the one you are in.",
        ),
    ]


def _call_option(names: list[str], **settings: Any) -> click.Option:
    """Return an option whose value is stored on the `Call`, and not passed to the function."""

    def store(ctx: click.Context, option: click.Parameter, value: object) -> None:
        if value and option.name:
            setattr(ctx.ensure_object(Call), option.name, value)

    return click.Option(names, callback=store, expose_value=False, **settings)
