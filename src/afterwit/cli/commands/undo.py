"""Turns, and taking them back."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime

import click

from afterwit.checkpoints import messages
from afterwit.checkpoints.service import Checkpoints
from afterwit.checkpoints.undo import Report
from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts import SESSION_VARIABLE, current_session

_MARGIN = " " * 14
_SIGNS = {"added": ("+", "green"), "changed": ("~", "yellow"), "deleted": ("-", "red")}
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

_id_argument = click.argument("turn_id", metavar="[ID]", required=False)
_session_option = click.option(
    "--session", default="", metavar="S", help="Only this agent session's turns."
)
_force_option = click.option(
    "--force", is_flag=True, help="Go on where edits clash. That can be taken back too."
)
_dry_run_option = click.option("--dry-run", is_flag=True, help="Name the files, and change none.")


@command("checkpoints")
@click.option("--all", "with_undone", is_flag=True, help="Those that are undone too.")
@_session_option
def checkpoints(call: Call, with_undone: bool, session: str) -> None:
    """List the turns that can be undone, newest first.

    \b
    Example:
      afterwit checkpoints
    """
    turns = _checkpoints(call, session).listing(with_undone=with_undone)
    call.report(
        [turn.as_json() for turn in turns], (line for turn in turns for line in _turn(turn))
    )
    if not turns and not call.as_json:
        output.notice("There is no turn to undo here.")


@command("undo")
@_id_argument
@_force_option
@_dry_run_option
@_session_option
def undo(call: Call, turn_id: str | None, force: bool, dry_run: bool, session: str) -> None:
    """Take back what one turn did to the files.

    The latest turn unless you name one; repeat it to go further back. Your own edits stay.

    \b
    Examples:
      afterwit undo
      afterwit undo 3f9a --dry-run
    """
    done = _checkpoints(call, session or current_session()).undo(
        turn_id, force=force, dry_run=dry_run
    )
    call.report(
        done.as_json(),
        _toggled(done, "Would undo" if dry_run else "Undid", "" if dry_run else "redo"),
    )


@command("redo")
@_id_argument
@_force_option
@_dry_run_option
@_session_option
def redo(call: Call, turn_id: str | None, force: bool, dry_run: bool, session: str) -> None:
    """Take back an undo.

    \b
    Example:
      afterwit redo
    """
    done = _checkpoints(call, session or current_session()).redo(
        turn_id, force=force, dry_run=dry_run
    )
    call.report(done.as_json(), _toggled(done, "Would redo" if dry_run else "Redid", ""))


@command("diff")
@_id_argument
@click.option("--stat", "as_stat", is_flag=True, help="Only the files, and how much each changed.")
@_session_option
def diff(call: Call, turn_id: str | None, as_stat: bool, session: str) -> None:
    """Show what the latest agent session changed, or one turn.

    \b
    Examples:
      afterwit diff --stat
      afterwit diff 3f9a > turn.patch
    """
    patch = _checkpoints(call, session or current_session()).diff(turn_id, as_stat=as_stat)
    text = patch.text.decode(errors="replace")
    if call.as_json:
        output.result({"session": patch.session, "files": patch.files, "patch": text})
    elif sys.stdout.isatty():
        lines = output.safe(text).splitlines()
        output.lines(
            click.style(line, fg=_PATCH_COLOURS.get(line[:1]), bold=line[:5] == "diff ")
            for line in lines
        )
    else:
        click.echo(patch.text, nl=False)  # The very bytes, for `git apply`.
    if not patch.files and not call.as_json:
        output.notice("No agent's changes stand here.")


@command("run", reports=False, allow_interspersed_args=False)
@click.option(
    "--session", default="", metavar="S", help="Makes several runs one session, for `diff`."
)
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
def run(call: Call, session: str, words: tuple[str, ...]) -> None:
    """Run any command as one turn that can be undone.

    For agents without hooks. Its exit status is passed on.

    \b
    Examples:
      afterwit run -- aider --message "rename the cart"
      afterwit run --session cleanup -- ruff check --fix
    """
    session = session or f"run/{os.urandom(4).hex()}"
    status, notices = _checkpoints(call, session).run(
        shlex.join(words), lambda: _exit_status(words, session)
    )
    for notice in notices:
        output.notice(notice)
    raise click.exceptions.Exit(status)


def _checkpoints(call: Call, session: str) -> Checkpoints:
    return Checkpoints(Settings.load(call.drive), Workspace.find(call.workspace), session)


def _exit_status(words: tuple[str, ...], session: str) -> int:
    """As a shell would give it. We outlive whatever ends the command, to record the end of its turn."""
    try:
        child = subprocess.Popen(words, env={**os.environ, SESSION_VARIABLE: session})
    except OSError as error:
        output.notice(f"{words[0]} cannot be run: {error.strerror}.")
        return 127 if isinstance(error, FileNotFoundError) else 126
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends that one to both of us.
    for name in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], lambda number, _: child.send_signal(number))
    return status if (status := child.wait()) >= 0 else 128 - status


def _turn(report: Report) -> Iterator[str]:
    turn = report.checkpoint
    yield f"{click.style(turn.id, fg='magenta' if turn.is_undone else 'cyan')}  {output.safe(turn.subject)}"
    paths = [change.path for change in report.files]
    files = messages.listed(paths) if len(paths) <= 3 else f"{len(paths):,} files"
    facts = (
        f"{datetime.fromtimestamp(turn.ended):%Y-%m-%d %H:%M}",
        turn.session[:24],
        files,
        "undone" * turn.is_undone,
    )
    yield _MARGIN + output.dim(" · ".join(filter(None, facts)))
    if turn.doubt and not turn.is_undone:
        yield _MARGIN + click.style(f"Undo needs --force: {turn.doubt}.", fg="yellow")
    yield from (
        _MARGIN + output.dim(line) for line in messages.by_reason("Skipped", report.skipped)
    )


def _toggled(report: Report, verb: str, way_back: str) -> Iterator[str]:
    turn = report.checkpoint
    yield f"{verb} {click.style(turn.id, fg='cyan')}  {output.safe(turn.subject)}"
    for change in report.files:
        sign, colour = _SIGNS[change.verb]
        yield f"  {click.style(sign, fg=colour)} {output.safe(messages.listed([change.path]))}"
    if not report.files:
        yield "  The files were that way already."
        if way_back:
            yield "  If the changes are only stashed or on another branch, redo, get them back, and undo again."
    yield from map(output.safe, messages.by_reason("Left alone:", report.skipped))
    if turn.commit:
        branch = output.safe(turn.branch.removeprefix("refs/heads/"))
        yield f"The branch {branch} {'moves with it' if report.moved_the_branch else 'stays where it is'}."
    if way_back:
        yield output.dim(f"`afterwit {way_back}` takes this back.")
