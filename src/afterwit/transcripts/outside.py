"""Following outside text as it comes in: by a command or a script, a file, or another tool."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath

from afterwit.transcripts.marks import AFTER_OUTSIDE_TEXT
from afterwit.transcripts.rows import Role, Row

_SEPARATOR = re.compile(r"[|;&\n(`]| -l?c ['\"]")
_PREFIX = re.compile(
    r"\s*(?:(?:\w+=\S*|sudo|env|time|nohup|exec|command|xargs|timeout \S+|do|then|if|!) +)*"
    r"(?:\S*/)?"
)
_FETCHES = re.compile(
    r"(?:curl|wget|xh|https?|lynx|w3m|nc|ncat|ssh|scp|telnet|dig|iwr|irm|gh|glab"
    r"|invoke-(?:webrequest|restmethod)|npm (?:view|info|show)|git clone)(?:\.exe)?(?:\s|$)",
    re.IGNORECASE,
)
_ONLY_MENTIONS = re.compile(r"(?:e?grep|rg|ag|sed|awk|echo|printf|cat|git|afterwit|export)\b")
_REACHES_OUT = re.compile(
    r"\b(?:https?|ftp)://(?!localhost|127\.)|\b(?:urlopen|requests\.get|httpx\.get)\b"
)
_SAVED_AS = re.compile(r"(?:\s-\w{0,5}[oO]|--output|>|tee)[ =]*['\"]?([^\s'\";|&]{2,200})")
_NAMED_BY_ITS_URL = re.compile(r"\bwget\b|\s-\w{0,5}O\b|\bclone\b")
_SUBAGENT = re.compile(r"task|agent", re.IGNORECASE)
_BACKGROUND_OUTPUT = re.compile(r"bashoutput|taskoutput|write_stdin", re.IGNORECASE)
_SPILLED = re.compile(r"tool[-_](?:results|outputs?)|/tasks/\S+\.output")
_RESEARCHES = re.compile(r"\b(?:web|online|internet|https?|curl|gh)\b", re.IGNORECASE)
_SCRIPT_NAME = re.compile(r"[\w./\\~-]{1,200}\.(?:py|[cm]?js|ts|sh|rb|pl|php|ps1|go)\b")
_INTERPRETER = r"(?:python[\d.]*|node|deno|bun|tsx|ruby|perl|php|pwsh|(?:ba|z)?sh|(?:uv|go) run)"
_RUN_SCRIPT = re.compile(
    rf"(?:\b{_INTERPRETER} +(?:(?:run|-[\w-]+) +)*['\"]?|(?:^|[;&|\n]) *(?=\.?/))"
    r"([\w./\\~-]{1,200})"
)
_INLINE_CODE = re.compile(rf"\b{_INTERPRETER} +(?:-[a-z]*[cer]\b|-? *<<)")
_HINTS_OF_A_FETCH = ("url", "http", "HTTP", "fetch", "requests", "axios", "wget", "Invoke-", "URI")
_CODE_THAT_FETCHES = re.compile(
    r"\b(?:urlopen|urlretrieve|(?:requests|httpx|axios|https?)\.(?:[Gg]et|post|request)|fetch)\("
    r"|\b(?:aiohttp|Net::HTTP|URI\.open|Invoke-(?:WebRequest|RestMethod)|(?:curl|wget) +\S)"
)
_WEB_PAGE = re.compile(r"\s*(?:<!doctype html|<html|HTTP/[12])", re.IGNORECASE)
_SCRIPT_BYTES = 100_000
_MAX_OPEN_CALLS = 1000
_LOOKED_AT = 10_000


def with_roles_of_calls(rows: Iterable[Row], folder: str = "") -> Iterator[Row]:
    """Give each result the role of its call. `folder` is where the session's scripts are."""
    calls: dict[str, Row] = {}
    downloads: set[str] = set()
    scripts = _Scripts(folder)
    has_been_outside = False
    # The rows of subagents come before the session's first prompt.
    is_a_subagents = True
    subagent_was_outside = False
    for row in rows:
        is_a_subagents &= row.role is not Role.USER
        if row.is_call:
            if row.role is Role.TOOL:
                command = row.command[:_LOOKED_AT]
                scripts.note_written(row)
                if _is_a_network_command(command) or scripts.runs_a_fetcher(command):
                    row = row._replace(role=Role.OUTSIDE)
                    downloads.update(_saved_by(command))
                elif _names_any(downloads, row) or _relays(
                    row, has_been_outside, subagent_was_outside
                ):
                    row = row._replace(role=Role.OUTSIDE)
            has_been_outside |= row.role is Role.OUTSIDE
            subagent_was_outside |= has_been_outside and is_a_subagents
            calls[row.call] = row._replace(text="", arguments=None)
            if len(calls) > _MAX_OPEN_CALLS:
                del calls[next(iter(calls))]
        elif row.call in calls:
            call = calls[row.call]
            is_fetched = call.role is Role.TOOL and _shows_a_download(call, row, downloads)
            is_outside = is_fetched or _quotes_outside_history(call, row)
            row = row._replace(role=Role.OUTSIDE if is_outside else call.role, command=call.command)
        yield row


class _Scripts:
    """Knows which scripts fetch, from what the agent wrote into them or from their files."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._written_fetchers: set[str] = set()
        self._on_disk: dict[str, bool] = {}

    def note_written(self, call: Row) -> None:
        text = call.text[:_SCRIPT_BYTES]
        if any(hint in text for hint in _HINTS_OF_A_FETCH) and _CODE_THAT_FETCHES.search(text):
            written = _SCRIPT_NAME.findall(f"{text[:300]}\n{text[-300:]}")
            self._written_fetchers.update(PurePath(name).name for name in written)

    def runs_a_fetcher(self, command: str) -> bool:
        if _INLINE_CODE.search(command) and _CODE_THAT_FETCHES.search(command):
            return True
        return any(
            PurePath(script).name in self._written_fetchers or self._fetches_on_disk(script)
            for script in _RUN_SCRIPT.findall(command)
        )

    def _fetches_on_disk(self, script: str) -> bool:
        if script not in self._on_disk:
            self._on_disk[script] = False
            path = Path(self._folder, script)
            with suppress(OSError, ValueError):
                if self._folder and path.is_file():
                    with path.open(encoding="utf-8", errors="replace") as file:
                        code = file.read(_SCRIPT_BYTES)
                    self._on_disk[script] = bool(_CODE_THAT_FETCHES.search(code))
        return self._on_disk[script]


def _shows_a_download(call: Row, result: Row, downloads: set[str]) -> bool:
    is_a_page = _WEB_PAGE.match(result.text) and call.command
    if is_a_page and not _ONLY_MENTIONS.match(call.command):
        return True
    return any(f"{name}:" in result.text for name in downloads)


def _quotes_outside_history(call: Row, result: Row) -> bool:
    is_ours = call.role is Role.MEMORY or "afterwit" in call.command
    return is_ours and AFTER_OUTSIDE_TEXT in result.text


def _is_a_network_command(command: str) -> bool:
    programs = (_PREFIX.sub("", part, count=1) for part in _SEPARATOR.split(command))
    return any(
        _FETCHES.match(program)
        or (_REACHES_OUT.search(program) and not _ONLY_MENTIONS.match(program))
        for program in programs
    )


def _saved_by(command: str) -> Iterator[str]:
    places = _SAVED_AS.findall(command)
    if _NAMED_BY_ITS_URL.search(command):
        places += re.findall(r"://\S*/([\w.-]+?)(?:\.git)?(?=[\s'\"?]|$)", command)
        places += re.findall(r"\bclone\b[^;&|]* \S+[:@]\S+ +([^\s;&|]+)", command)
    names = (place.rstrip("/").rpartition("/")[2] for place in places)
    return (name for name in names if len(name) > 2 and name != "null")


def _names_any(downloads: set[str], call: Row) -> bool:
    return bool(downloads) and not downloads.isdisjoint(re.findall(r"[\w.-]+", call.text[:1000]))


def _relays(call: Row, has_been_outside: bool, subagent_was_outside: bool) -> bool:
    """Return whether a call hands on outside text that another call got."""
    if _SUBAGENT.fullmatch(call.tool):
        return subagent_was_outside or bool(_RESEARCHES.search(call.text[:_LOOKED_AT]))
    is_a_relay = _BACKGROUND_OUTPUT.fullmatch(call.tool) or _SPILLED.search(call.text[:1000])
    return has_been_outside and bool(is_a_relay)
