"""Cutting a transcript down to its record: what was said, run and changed, and no tool's output."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from afterwit.history.quotations import Quotations
from afterwit.history.record import Message, Record, Source, Speaker
from afterwit.history.todo import TodoList
from afterwit.hosts.typed import typed_in
from afterwit.screen import secrets
from afterwit.screen.masking import mask
from afterwit.screen.sensitive import is_sensitive
from afterwit.transcripts import tool_files
from afterwit.transcripts.rows import Role, Row
from afterwit.transcripts.transcript import Transcript

_MAX_MESSAGE = 20_000  # Characters. The middle of a longer one is a paste or a dump.
_MAX_COMMAND = 200
_MAX_COMMANDS = 200
_MAX_FILES = 500
_TRIMMED_OUTPUT = re.compile(r"(?: 2>&1)?(?: ?\| ?(?:head|tail)(?: -[\w ]+)?)?$")
_FAILURE = re.compile(r"(?i)(?<!\b0 )\b(?:fail(?:ed|ure)?|errors?|not found)\b")
_SHORTEST_SECRET = 6
_IS_A_WORD = re.compile("[A-Z]?[a-z]{1,11}")
_PLAN_TOOL = "ExitPlanMode"


def read(transcript: Transcript, root: Path, modified: float) -> Record | None:
    """Return the record of a session that ran in `root`, or None if nothing was said in it."""
    reader = _Reader(root)
    for row in transcript.rows():
        reader.add(row)
    if not reader.messages:
        return None
    times = [message.time for message in reader.messages.values() if message.time] or [modified]
    ended = max(times)
    files = list(reader.files)[:_MAX_FILES]
    record = Record(
        source=Source(transcript.name, min(times), ended, branch=transcript.branch(), files=files),
        messages=[each._replace(time=each.time or ended) for each in reader.messages.values()],
        commands=list(reader.commands)[-_MAX_COMMANDS:],
        todo=reader.todo.open_items,
    )
    return _masked(record, reader.secrets_read).with_texts(_without_middle)


class _Reader:
    """Takes a session's rows in order."""

    def __init__(self, root: Path) -> None:
        # Some hosts write a message again as it grows, so each is kept under its row's id.
        self.messages: dict[tuple[Role, str], Message] = {}
        self.files: dict[str, None] = {}
        self.commands: dict[str, None] = {}
        self.todo = TodoList()
        self.secrets_read: list[str] = []  # Such as a `.env`, whose values the agent may repeat.
        self._root = str(root)
        self._quotations = Quotations()
        self._files_by_call: dict[str, list[str]] = {}
        self._calls_for_secrets: set[str] = set()
        self._turn = 0
        self._is_exposed = False  # Whether this turn has read outside text.
        self._last_read_outside = False  # Whether the project has not been looked at since.

    def add(self, row: Row) -> None:
        if row.role is Role.OUTSIDE:
            self._is_exposed |= not row.is_a_subagents
            self._last_read_outside |= not row.is_a_subagents
            if not row.is_call:
                self._quotations.add(row.text)
        elif row.role is Role.TOOL and row.is_call:
            self._add_call(row)
        elif row.role is Role.TOOL:
            self._add_result(row)
        elif row.role is not Role.MEMORY and not row.is_a_subagents:
            self._add_message(row)

    def _add_message(self, row: Row) -> None:
        key = (row.role, row.id)
        is_new = key not in self.messages
        if is_new and (row.role is Role.USER or not self._turn):
            self._turn += 1
            self._is_exposed = self._quotations.is_full or (self._is_exposed and row.is_mid_turn)
        typed = typed_in(row.text) if row.role is Role.USER else None
        if not row.text.strip() or (typed and typed.name in ("undo", "review")):
            return
        speaker = Speaker.USER
        text = row.text
        if row.role is not Role.USER:
            text = self._quotations.removed_from(text)
            speaker = Speaker.AGENT if self._is_own_remark(text) else Speaker.EXPOSED_AGENT
        turn = self._turn if is_new else self.messages[key].turn
        self.messages[key] = Message(turn, speaker, text, row.time, row.id)

    def _add_call(self, call: Row) -> None:
        names = tool_files.changed(call.tool, call.arguments)
        if names:
            self._files_by_call[call.call] = names
        if is_sensitive(call.command[:_MAX_COMMAND] or " ".join(tool_files.named(call.arguments))):
            self._calls_for_secrets.add(call.call)
        if call.is_a_subagents:
            return
        self.todo.follow(call, may_add=self._is_own(call.text))
        if call.tool == _PLAN_TOOL:
            self._add_message(call)

    def _add_result(self, result: Row) -> None:
        self._last_read_outside &= self._is_exposed
        if result.call in self._calls_for_secrets:
            self.secrets_read.append(result.text[:_MAX_MESSAGE])
        names = self._files_by_call.pop(result.call, [])
        if not result.failed:
            self.files.update(dict.fromkeys(filter(None, map(self._in_project, names))))
        command = result.command.strip()
        is_short = 0 < len(command) <= _MAX_COMMAND and "\n" not in command
        if is_short and not result.is_a_subagents:
            # Behind a pipe, the exit status is that of `head` or `tail`.
            has_failed = result.failed or ("|" in command and _FAILURE.search(result.text))
            command = _TRIMMED_OUTPUT.sub("", command)
            self.commands.pop(command, None)
            if not has_failed and self._is_own(command):
                self.commands[command] = None

    def _is_own(self, text: str) -> bool:
        """Return whether the agent cannot have taken a text from outside, as far as is known."""
        return not (self._is_exposed or self._quotations.are_in(text))

    def _is_own_remark(self, text: str) -> bool:
        """Like `_is_own`, for a reply, which may retell what an earlier turn has read."""
        if self._is_exposed or self._last_read_outside:
            return False
        return self._quotations.is_empty or not is_sensitive(text)

    def _in_project(self, name: str) -> str:
        return tool_files.inside(self._root, self._root, name)


def _masked(record: Record, also_read: Sequence[str]) -> Record:
    """Mask each secret, also where it is repeated without the words that gave it away."""
    kinds: dict[str, str] = {}

    def mask_and_note(text: str) -> str:
        text = text.encode(errors="replace").decode()
        masked = mask(text)
        for start, end, kind in secrets.find(text) if masked != text else ():
            if end - start >= _SHORTEST_SECRET and not _IS_A_WORD.fullmatch(text[start:end]):
                kinds[text[start:end]] = kind
        return masked

    for text in also_read:
        mask_and_note(text)
    record = record.with_texts(mask_and_note)
    if not kinds:
        return record
    repeat = re.compile("|".join(map(re.escape, sorted(kinds, key=len, reverse=True))))
    return record.with_texts(partial(repeat.sub, lambda match: f"<masked:{kinds[match[0]]}>"))


def _without_middle(text: str) -> str:
    """Shorten a text that is masked already: half a secret would not be recognised."""
    if len(text) <= _MAX_MESSAGE:
        return text
    half = _MAX_MESSAGE // 2
    return f"{text[:half]}\n[…]\n{text[-half:]}"
