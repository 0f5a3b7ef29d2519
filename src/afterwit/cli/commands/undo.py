"""Turns, and taking them back."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path

import click

from afterwit.checkpoints import messages
from afterwit.checkpoints.service import Checkpoints
from afterwit.checkpoints.undo import NeedsConsent, Report
from afterwit.checkpoints.version import Change
from afterwit.cli import output
from afterwit.cli.command import AFTER_DASHES, Call, command
from afterwit.hosts import SESSION_VARIABLE, current_session
from afterwit.system import command_line, programs
from afterwit.system.errors import Declined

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
@click.argument("words", metavar="[ID] [-- PATH...]", nargs=-1)
@click.option("--to", "first_id", metavar="ID", help="That turn and all later ones.")
@click.option("--yes", is_flag=True, help="Do not ask where your own edits may be among the files.")
@_force_option
@_dry_run_option
@_session_option
def undo(
    call: Call,
    words: tuple[str, ...],
    first_id: str | None,
    yes: bool,
    force: bool,
    dry_run: bool,
    session: str,
) -> None:
    """Take back what one turn did to the files.

    The latest turn unless you name one; repeat it to go further back. Your own edits stay.

    \b
    Examples:
      afterwit undo
      afterwit undo 3f9a --dry-run
      afterwit undo -- src/cart.py
      afterwit undo --to 3f9a
    """
    turn_id, paths = _id_and_paths(call, words, first_id)
    take_back = partial(
        _checkpoints(call, session or current_session()).undo,
        paths=paths,
        with_later=first_id is not None,
        force=force,
        dry_run=dry_run,
    )
    try:
        report = take_back(turn_id, is_agreed=yes)
    except NeedsConsent as question:
        if call.actor.is_agent or not sys.stdin.isatty():
            raise
        _ask(question)
        # By its id, since another turn may have ended while the question stood.
        report = take_back(turn_id or question.turn_id, is_agreed=True)
    lines = list(_report_lines(report, "Would undo" if dry_run else "Undid"))
    if dry_run and report.checkpoint.doubt:
        lines.append(_doubt_line(report.checkpoint.doubt))
    if report.files and not dry_run:
        lines.append(output.dim("`afterwit redo` takes this back."))
    call.report(report.as_json(), lines)


def _id_and_paths(
    call: Call, words: tuple[str, ...], first_id: str | None
) -> tuple[str | None, list[Path]]:
    """Tell the id before `--` from the paths after it."""
    names = click.get_current_context().meta.get(AFTER_DASHES)
    if names is not None and not (names and all(names)):
        raise click.UsageError("Name at least one path after `--`, and no empty one.")
    names = names or []
    ids = list(words[: len(words) - len(names)])
    if first_id is not None:
        ids.append(first_id)
    if len(ids) > 1:
        raise click.UsageError("Name one turn. Paths go after `--`.")
    folder = Path(call.workspace or ".").expanduser()
    return next(iter(ids), None), [folder / name for name in names]


def _ask(question: NeedsConsent) -> None:
    """List the files, and raise `Declined` unless the user agrees."""
    click.echo(output.safe(f"Not all of this may be the agent's: {question.reason}."), err=True)
    for line in _file_lines(question.files):
        click.echo(line, err=True)
    if not click.confirm("Undo these files?", err=True):
        raise Declined("Nothing was changed. `afterwit undo -- PATH` takes back only some files.")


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
    call.report(report.as_json(), _report_lines(report, verb))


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
    if patch.withheld and not call.as_json:
        names = messages.listed(patch.withheld)
        output.notice(f"Not shown, being ignored or from an ignored file: {names}.")
    elif not patch.files and not call.as_json:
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
    program = programs.find(words[0])
    if not program and not os.path.dirname(words[0]):  # noqa: PTH120 - pathlib drops a "./".
        output.notice(f"{words[0]} cannot be run: there is no such program on PATH.")
        return 127
    try:
        line = command_line.for_popen(program or words[0], words[1:])
        child = subprocess.Popen(line, env={**os.environ, SESSION_VARIABLE: session})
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
        yield output.MARGIN + _doubt_line(turn.doubt)
    remarks = [*messages.by_reason("Skipped", report.skipped), *report.notices]
    if turn.elsewhere:
        remarks.append(f"It went on in {messages.listed(turn.elsewhere)}.")
    for line in remarks:
        yield output.MARGIN + output.dim(line)


def _doubt_line(doubt: str) -> str:
    return click.style(output.safe(f"Undo asks first: {doubt}."), fg="yellow")


def _file_lines(files: Sequence[Change]) -> Iterator[str]:
    for change in files:
        sign, colour = _SIGNS[change.verb]
        yield f"  {click.style(sign, fg=colour)} {output.safe(messages.listed([change.path]))}"


def _report_lines(report: Report, verb: str) -> Iterator[str]:
    """Yield what an undo or a redo did, or would do."""
    turns = [report.checkpoint, *report.later]
    for turn in turns:
        extent = " part of" if turn.part_of else ""
        yield f"{verb}{extent} {click.style(turn.whole_id, fg='cyan')}  {output.safe(turn.subject)}"
    yield from _file_lines(report.files)
    if not report.files:
        yield from _lines_for_no_files(report)
    yield from map(output.safe, messages.by_reason("Left alone:", report.skipped))
    yield from map(output.safe, report.notices)
    committed = next((turn for turn in turns if turn.commit), None)
    if committed:
        branch = output.safe(committed.branch.removeprefix("refs/heads/"))
        if report.moved_the_branch:
            yield f"The branch {branch} moves with it."
        else:
            yield f"The branch {branch} stays where it is."


def _lines_for_no_files(report: Report) -> Iterator[str]:
    turn = report.checkpoint
    if not turn.has_files or report.skipped:
        yield "  It changed no file that undo can take back."
        return
    yield "  The files were that way already."
    if turn.is_undone:
        yield (
            "  If the changes are only stashed or on another branch, "
            "redo, get them back, and undo again."
        )
