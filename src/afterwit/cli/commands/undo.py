"""Turns, and taking them back."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime
from itertools import chain

import click

from afterwit.checkpoints import messages
from afterwit.checkpoints.service import Checkpoints
from afterwit.checkpoints.undo import Report
from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.hosts import SESSION_VARIABLE, current_session

_MAX_FILES_NAMED = 3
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
    call.report([turn.as_json() for turn in turns], chain.from_iterable(map(_turn_lines, turns)))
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
    turns = _checkpoints(call, session or current_session())
    report = turns.undo(turn_id, force=force, dry_run=dry_run)
    verb = "Would undo" if dry_run else "Undid"
    call.report(report.as_json(), _report_lines(report, verb, can_be_redone=not dry_run))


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
    turns = _checkpoints(call, session or current_session())
    report = turns.redo(turn_id, force=force, dry_run=dry_run)
    verb = "Would redo" if dry_run else "Redid"
    call.report(report.as_json(), _report_lines(report, verb, can_be_redone=False))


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
        output.print_json({"session": patch.session, "files": patch.files, "patch": text})
    elif sys.stdout.isatty():
        output.print_lines(_coloured_patch(text))
    else:
        click.echo(patch.text, nl=False)  # The exact bytes, for `git apply`.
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
        shlex.join(words), lambda: _run_command(words, session)
    )
    for notice in notices:
        output.notice(notice)
    raise click.exceptions.Exit(status)


def _checkpoints(call: Call, session: str) -> Checkpoints:
    return Checkpoints(call.settings, call.project, session)


def _run_command(words: tuple[str, ...], session: str) -> int:
    """Run a command, and return its exit status as a shell would give it.

    This process outlives any signal that ends the command, so that it can record the turn's end.
    """
    try:
        child = subprocess.Popen(words, env={**os.environ, SESSION_VARIABLE: session})
    except OSError as error:
        output.notice(f"{words[0]} cannot be run: {error.strerror}.")
        return 127 if isinstance(error, FileNotFoundError) else 126
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends it to both processes.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):  # Windows has no SIGHUP.
            signal.signal(signal.Signals[name], lambda number, _: child.send_signal(number))
    status = child.wait()
    if status < 0:  # It was ended by the signal with that number.
        return 128 + abs(status)
    return status


def _coloured_patch(patch: str) -> Iterator[str]:
    for line in output.safe(patch).splitlines():
        yield click.style(line, fg=_PATCH_COLOURS.get(line[:1]), bold=line.startswith("diff "))


def _turn_lines(report: Report) -> Iterator[str]:
    turn = report.checkpoint
    colour = "magenta" if turn.is_undone else "cyan"
    yield f"{click.style(turn.id, fg=colour)}  {output.safe(turn.subject)}"

    facts = [f"{datetime.fromtimestamp(turn.ended):%Y-%m-%d %H:%M}", turn.session[:24]]
    paths = [change.path for change in report.files]
    if len(paths) <= _MAX_FILES_NAMED:
        facts.append(messages.listed(paths))
    else:
        facts.append(f"{len(paths):,} files")
    if turn.is_undone:
        facts.append("undone")
    yield output.MARGIN + output.dim(" · ".join(fact for fact in facts if fact))

    if turn.doubt and not turn.is_undone:
        yield output.MARGIN + click.style(f"Undo needs --force: {turn.doubt}.", fg="yellow")
    for line in messages.by_reason("Skipped", report.skipped):
        yield output.MARGIN + output.dim(line)


def _report_lines(report: Report, verb: str, *, can_be_redone: bool) -> Iterator[str]:
    """Yield what an undo or a redo did, or would do."""
    turn = report.checkpoint
    yield f"{verb} {click.style(turn.id, fg='cyan')}  {output.safe(turn.subject)}"
    for change in report.files:
        sign, colour = _SIGNS[change.verb]
        yield f"  {click.style(sign, fg=colour)} {output.safe(messages.listed([change.path]))}"
    if not report.files:
        yield "  The files were that way already."
        if can_be_redone:
            yield (
                "  If the changes are only stashed or on another branch, "
                "redo, get them back, and undo again."
            )
    yield from map(output.safe, messages.by_reason("Left alone:", report.skipped))
    if turn.commit:
        branch = output.safe(turn.branch.removeprefix("refs/heads/"))
        if report.moved_the_branch:
            yield f"The branch {branch} moves with it."
        else:
            yield f"The branch {branch} stays where it is."
    if can_be_redone:
        yield output.dim("`afterwit redo` takes this back.")
