"""Finding and reading the hosts' own config files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from afterwit import hosts
from afterwit.hosts.wiring import Member, Part, Programs
from afterwit.system import files
from afterwit.system.errors import BadFile
from afterwit.system.jsonc import JsonText

_PROGRAMS = Programs(hook="afterwit-hook", server="afterwit-mcp", approved_tools=())


def parts_of(host: str) -> list[Part]:
    """Return what set-up would write for a host. Only the places count, not the values."""
    return hosts.named(host).wiring(_PROGRAMS)


def server_places() -> Iterator[tuple[str, Member]]:
    """Yield each host with the place of afterwit's server, which is where it lists the others."""
    for host in hosts.NAMES:
        for part in parts_of(host):
            if isinstance(part, Member) and "command" in part.value:
                yield host, part


def text_of(file: Path) -> str:
    return files.decode(file.read_bytes(), file) if file.is_file() else ""


def parsed(file: Path, text: str) -> object:
    text = text.removeprefix(files.BOM)
    if not text.strip():
        return {}
    if file.suffix != ".toml":
        return JsonText(str(file), text).get(())

    import tomlkit

    try:
        return tomlkit.parse(text).unwrap()
    except ValueError as error:
        raise BadFile(f"{file} cannot be read: {error}. Correct it, then try again.") from None
