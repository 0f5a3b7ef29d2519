"""What set-up says and asks once the hosts are wired. With that, it has to fit one screen."""

from __future__ import annotations

import shlex
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from afterwit.cli import output
from afterwit.cli.command import Call
from afterwit.cli.dialogue import WIDTH, Dialogue
from afterwit.config.settings import Settings
from afterwit.dream import consent
from afterwit.gateway.moving import candidates
from afterwit.history.record import shortened
from afterwit.memory.model.entry import Status
from afterwit.screen.masking import mask
from afterwit.system import programs
from afterwit.system.errors import as_afterwit_error
from afterwit.system.words import counted
from afterwit.transfer.offer import Offer
from afterwit.transfer.store import Store
from afterwit.welcome import first_dream, topic
from afterwit.welcome.first_dream import Backlog
from afterwit.welcome.past import Past

_QUESTION = '  What came of our session "{}"?'


class Answers(NamedTuple):
    """What the command line has said yes to already."""

    imports: bool
    dream_with: str | None
    dreams_now: bool


class FirstSteps:
    """Says what was found, offers to import it, dream over it and move servers, and suggests a try.

    `same_setup` is the command that sets up the same hosts again, and no others.
    """

    def __init__(
        self, call: Call, answers: Answers, host_names: Sequence[str], same_setup: str
    ) -> None:
        self._call = call
        self._dialogue = Dialogue(call)
        self._answers = answers
        self._host_names = host_names
        self._same_setup = same_setup
        self._has_failed = False
        self._last_word = ""  # It takes the place of the empty line before the suggestion.
        with self._dialogue.working("Looking for past sessions…"):
            self._past = Past.find(call.settings, call.project)

    def run(self) -> None:
        self._report_sessions()
        try:
            self._attempt(self._offer_import, was_asked_for=self._answers.imports)
            asks_for_dreams = bool(self._answers.dream_with) or self._answers.dreams_now
            self._attempt(self._offer_dreams, was_asked_for=asks_for_dreams)
            self._attempt(self._offer_servers, was_asked_for=False)
        except KeyboardInterrupt:
            self._dialogue.say()
            self._dialogue.say(f"Set-up is done. `{self._same_setup}` asks the rest again.")
            self._suggest()
            raise click.exceptions.Exit(output.EXIT_INTERRUPTED) from None
        self._suggest()
        if self._has_failed:
            raise click.exceptions.Exit(1)

    def _attempt(self, step: Callable[[], None], *, was_asked_for: bool) -> None:
        """Run a step. If it fails, the hosts are set up all the same, and the next step runs."""
        try:
            step()
        except Exception as error:
            output.failure(as_afterwit_error(error), as_json=False)
            self._has_failed |= was_asked_for

    def _report_sessions(self) -> None:
        past = self._past
        if not past.by_host:
            return
        found = f"Found {counted(past.by_host.total(), 'past session')}"
        if past.project_count:
            found += f" in {counted(past.project_count, 'project')}"
        by_host = ", ".join(f"{host} {count:,}" for host, count in past.by_host.most_common())
        is_indexed = self._call.settings.history.is_on
        state = "Indexing them now." if is_indexed else "History is off."
        report = f"{found} ({by_host}). {state}"
        if len(report) > WIDTH:
            report = f"{found}, of {counted(len(past.by_host), 'host')}. {state}"
        self._dialogue.say(report)

    def _offer_import(self) -> None:
        with self._dialogue.working("Looking for other tools' memories…"):
            offer = Offer(self._call.memory, self._past.roots)
            new = offer.count_new()
        if offer.bad_stores:
            self._dialogue.say(_left_out(offer.bad_stores))
        if not new:
            if self._answers.imports:
                self._dialogue.say("Found nothing new to import.")
            return
        by_tool = ", ".join(f"{tool.value} {count:,}" for tool, count in new.items())
        found = f"Found {counted(sum(new.values()), 'note')} of other tools ({by_tool})."
        if self._answers.imports:
            self._dialogue.say(found)
        elif not self._dialogue.has_a_person:
            self._dialogue.say(f"{found} To import them{self._command('--import')}")
            return
        elif not self._dialogue.confirm(f"{found} Import them?"):
            return
        with self._dialogue.working("Importing…"):
            counts = offer.accept()
        self._dialogue.say(_imported(counts))

    def _offer_dreams(self) -> None:
        settings = self._call.settings
        choice = self._answers.dream_with
        if choice and choice != consent.OFF:
            self._dialogue.explain(consent.terms(settings))
        elif not choice:
            choice = self._ask_for_a_model()
        if choice:
            consent.record(settings, choice)
        if choice == consent.OFF:
            self._dialogue.say("Dreams use no model. `afterwit setup --dream-with HOST` sets one.")
        elif choice and not programs.find(choice):
            self._dialogue.say(f"Dreams will use `{choice}` once it is on PATH. It is not now.")
        elif choice or self._answers.dreams_now:
            self._offer_first_dream(Settings.load(self._call.drive))

    def _ask_for_a_model(self) -> str | None:
        """Return the agent program that a person chooses, or `OFF`. None if there is no answer."""
        offered = consent.candidates(self._call.settings, self._host_names)
        if not offered:
            return None
        if self._dialogue.has_a_person:
            self._dialogue.explain(consent.terms(self._call.settings))
        answer = self._dialogue.choose("Dream with", offered)
        if answer is not None:
            return answer or consent.OFF
        options = f"--dream-with {offered[0]}"
        if self._past.by_host:
            options += " --dream-now"
        self._dialogue.say(
            "A daily dream can learn from your sessions, on your account, for at most "
            f"{self._call.settings.dream.daily_tokens:,} tokens a day. "
            f"To turn it on{self._command(options)}"
        )
        return None

    def _offer_first_dream(self, settings: Settings) -> None:
        backlog = Backlog.find(settings)
        if not backlog.sessions and not self._answers.dreams_now:
            self._dialogue.say("Dreams are on. `afterwit setup --dream-with off` stops them.")
            return
        cost = (
            f"Reading {counted(backlog.sessions, 'session')} takes about "
            f"{counted(backlog.days, 'day')} at the daily budget. "
            f"The first dream costs about {backlog.first_tokens:,} tokens."
        )
        if self._answers.dreams_now:
            if backlog.sessions:
                self._dialogue.say(cost)
        elif not self._dialogue.has_a_person:
            self._dialogue.say(f"{cost} To start it now{self._command('--dream-now')}")
            return
        elif not self._dialogue.confirm(f"{cost} Start it now, in the background?"):
            if settings.dream.is_daily:
                self._dialogue.say("It starts with a later session. `afterwit dream` does it now.")
            return
        first_dream.start(settings, self._call.actor)
        self._dialogue.say("Dreaming. When it is done, `afterwit dream --last` shows what it did.")

    def _offer_servers(self) -> None:
        found = candidates.find(self._call.settings.home, self._call.project)
        count = sum(not candidate.obstacle for candidate in found)
        if not count:
            return
        servers = counted(count, "MCP server")
        if not self._dialogue.has_a_person:
            who = ", the user runs" if self._call.actor.is_agent else ""
            self._dialogue.say(f"To share {servers} among hosts{who}: `afterwit servers import`")
            return
        if not self._dialogue.confirm(f"Move {servers} to afterwit, to share among your hosts?"):
            return
        with self._dialogue.working("Trying each server…"):
            from afterwit.gateway.moving import bringing  # The SDK takes a second to load.

            call = self._call
            tried = bringing.bring(call.settings.home, call.project, call.actor, found)
        moved = sum(not candidate.obstacle for candidate in tried)
        self._last_word = f"Moved {moved:,}. `afterwit servers` shows them."
        if moved < len(found):
            self._last_word = f"Moved {moved:,}. `afterwit servers import` says why the rest stay."

    def _suggest(self) -> None:
        title = topic.recent(self._call.settings, self._call.project, self._past.here)
        self._dialogue.say(self._last_word)
        if title:
            self._dialogue.say("To try it, start a new session of your agent here, and ask:")
            self._dialogue.say(_question_about(title), bold=True)
        else:
            self._dialogue.say(
                "To try it, start a new session and tell your agent a rule, such as:"
            )
            self._dialogue.say("  Remember that I want short commit messages.", bold=True)

    def _command(self, options: str) -> str:
        """Return the end of a sentence, with the command that says yes."""
        who = ", the user runs" if self._call.actor.is_agent else ""
        return f"{who}: `{self._same_setup} {options}`"


def _imported(counts: Mapping[Status, int]) -> str:
    imported = f"Imported {sum(counts.values()):,}"
    held = counts.get(Status.PROPOSED, 0) + counts.get(Status.QUARANTINED, 0)
    if held:
        return f"{imported}, with {held:,} held for `afterwit review --all-workspaces`."
    return f"{imported}. `afterwit list --all-workspaces` shows them."


def _left_out(stores: Sequence[Store]) -> str:
    command = f"afterwit import --dry-run {mask(_as_typed(stores[0].path))}"
    return f"Left out {counted(len(stores), 'bad store')}. See `{command}`."


def _as_typed(path: Path) -> str:
    """Return a short way to name a path in a shell."""
    if path.is_relative_to(Path.home()):
        return f"~/{shlex.quote(path.relative_to(Path.home()).as_posix())}"
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return shlex.quote(str(path))


def _question_about(title: str) -> str:
    """Return a question that quotes as much of a title as fits on its line."""
    title = output.safe(title)
    length = len(title)
    while _columns(_QUESTION.format(shortened(title, length))) > WIDTH:
        length -= 1
    return _QUESTION.format(shortened(title, length))


def _columns(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text)
