"""The list of commands, and how any of them fails."""

from __future__ import annotations

import importlib
import io
import os
import sys
from collections.abc import Sequence

import click

from afterwit.cli import output
from afterwit.cli.command import Call, place_options
from afterwit.system.errors import as_afterwit_error
from afterwit.system.version import VERSION

# Each section of the help has a title, a module of `commands/`, and that module's commands.
_SECTIONS = {
    "Remember": ("remember", ("retain", "supersede", "retract", "restore", "purge")),
    "Look up": ("lookup", ("recall", "list", "prime", "memory", "log")),
    "Past sessions": ("history", ("history", "sessions", "handoff")),
    "Which project": ("project", ("project",)),
    "In a browser": ("ui", ("ui",)),
    "Review": (
        "review",
        (
            "review",
            "conflicts",
            "confirm",
            "screen",
            "approve",
            "release",
            "quarantine",
            "quarantine-digest",
        ),
    ),
    "Tidy": ("tidy", ("dream", "compact")),
    "Trace": ("trace", ("why", "verify", "extract", "revoke")),
    "Undo": ("undo", ("checkpoints", "undo", "redo", "diff", "run")),
    "Search the code": ("search", ("search", "index")),
    "Share": ("share", ("sync", "drive", "checkout")),
    "Move in and out": ("transfer", ("import", "export")),
    "Other servers": ("servers", ("servers",)),
    "Settings": ("set_up", ("setup", "models", "config", "doctor", "completion")),
}
# The help begins with these, and leaves them out of their sections.
_EVERYDAY = ("setup", "retain", "recall", "history", "review", "undo", "ui", "doctor")
_NAMES_IN_A_CHAT = {"remember": "retain"}
_MODULES = {name: module for module, names in _SECTIONS.values() for name in names}
_EXIT_FAILED = 1
_EXIT_WRONG_USAGE = 2


class _Commands(click.Group):
    """A group that imports a module only when one of its commands is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"afterwit.cli.commands.{_MODULES[cmd_name]}")
        return next(
            member
            for member in vars(module).values()
            if isinstance(member, click.Command) and member.name == cmd_name
        )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _MODULES and not ctx.resilient_parsing:
            import difflib

            for near in difflib.get_close_matches(name, [*_MODULES, *_NAMES_IN_A_CHAT], n=1):
                meant = _NAMES_IN_A_CHAT.get(near, near)
                ctx.fail(f"No such command {name!r}. Did you mean {meant!r}?")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self._write_section(ctx, formatter, "Start here", _EVERYDAY)
        for title, (_, names) in _SECTIONS.items():
            others = [name for name in names if name not in _EVERYDAY]
            if others:
                self._write_section(ctx, formatter, title, others)

    def _write_section(
        self, ctx: click.Context, formatter: click.HelpFormatter, title: str, names: Sequence[str]
    ) -> None:
        rows = []
        for name in names:
            command = self.get_command(ctx, name)
            if command:
                rows.append((f"{name:<17}", command.get_short_help_str(70)))
        with formatter.section(title):
            formatter.write_dl(rows)


@click.group(cls=_Commands, context_settings={"max_content_width": 100}, params=place_options())
@click.version_option(VERSION, message="%(prog)s %(version)s")
def afterwit(**_: object) -> None:
    """A memory that is hard to poison, and an undo for every turn, for the coding agent you
    already use.

    \b
    Examples:
      afterwit setup
      afterwit retain "Deploys go out on Fridays" --tags deploy
      afterwit recall deploy
      afterwit undo
    """


def run() -> int | None:
    """Run the command that the arguments name, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    call = Call()
    try:
        # On Windows, click would expand `$NAME`, `~` and `*` in the text of a note.
        status: int | None = afterwit.main(
            prog_name="afterwit", standalone_mode=False, windows_expand_args=False, obj=call
        )
    except click.UsageError as error:
        output.usage_error(error)
        status = _EXIT_WRONG_USAGE
    except click.Abort:
        status = output.EXIT_INTERRUPTED
    except BrokenPipeError:
        # Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _EXIT_FAILED
    except Exception as error:
        output.failure(as_afterwit_error(error), as_json=call.as_json)
        status = _EXIT_FAILED
    return status
