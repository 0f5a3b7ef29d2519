"""Short paragraphs and questions, for a command that talks with a person."""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from afterwit.cli import output
from afterwit.cli.command import Call

WIDTH = 80
_ROOM_FOR_AN_ANSWER = 4
_COMMAND = re.compile("`[^`]*`")
_GLUE = "\0"  # No text that has been made safe has one.
_CLEAR_LINE = "\r\x1b[K"


class Dialogue:
    """Prints to standard output, or with `--json` beside it. Questions go to standard error."""

    def __init__(self, call: Call) -> None:
        self.has_a_person = sys.stdin.isatty() and not call.actor.is_agent and not call.as_json
        self._is_beside_json = call.as_json

    def say(self, text: str = "", *, bold: bool = False) -> None:
        lines = _wrapped(text)
        if bold:
            lines = click.style(lines, bold=True)
        click.echo(lines, err=self._is_beside_json)

    def explain(self, text: str) -> None:
        """Print what a person should know before the next question."""
        click.echo(_wrapped(text), err=True)

    def confirm(self, question: str) -> bool | None:
        """Return whether the answer is yes, or None if there is nobody to answer."""
        answer = self._ask(f"{question} [y/N]", ("y", "yes", "n", "no"))
        if answer is None:
            return None
        return answer.startswith("y")

    def choose(self, question: str, choices: Sequence[str]) -> str | None:
        """Return one of the choices, "" for no, or None if there is nobody to answer."""
        if len(choices) == 1:
            answer = self._ask(f"{question} {choices[0]}? [y/N]", (*choices, "y", "yes", "n", "no"))
        else:
            listed = ", ".join(choices)
            answer = self._ask(f"{question} which? {listed} or [no]:", (*choices, "n", "no"))
        if answer in ("y", "yes"):
            return choices[0]
        return "" if answer in ("n", "no") else answer

    @contextmanager
    def working(self, label: str) -> Iterator[None]:
        """Show a label on a terminal for as long as something takes."""
        if not sys.stderr.isatty():
            yield
            return
        click.echo(output.dim(label), nl=False, err=True)
        try:
            yield
        finally:
            click.echo(_CLEAR_LINE, nl=False, err=True)

    def _ask(self, question: str, answers: Sequence[str]) -> str | None:
        prompt = _wrapped(question)
        if len(prompt.splitlines()[-1]) > WIDTH - _ROOM_FOR_AN_ANSWER:
            prompt = _wrapped(question, WIDTH - _ROOM_FOR_AN_ANSWER)
        while self.has_a_person:
            click.secho(f"{prompt} ", bold=True, nl=False, err=True)
            line = sys.stdin.buffer.readline().decode(errors="replace")
            answer = line.strip().lower() or "no"
            if not line:
                click.echo(err=True)
                self.has_a_person = False
            elif answer in answers:
                return answer
            prompt = f"Type one of: {', '.join(answers)}."
        return None


def _wrapped(text: str, width: int = WIDTH) -> str:
    """Return a text, safe and wrapped. A command in backticks stays on one line, to be copied."""
    width = min(width, shutil.get_terminal_size().columns)
    glued = _COMMAND.sub(lambda match: match[0].replace(" ", _GLUE), output.safe(text))
    lines = textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace(_GLUE, " ")
