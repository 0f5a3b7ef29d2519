"""Links between the files of a drive, and the list of them under `## Index` in `MEMORY.md`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from afterwit.memory.model.screening import path_reasons
from afterwit.memory.storage import sources
from afterwit.memory.storage.drive import Edits
from afterwit.notes import markdown
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point, walk
from afterwit.notes.note import LINK, is_notes_name
from afterwit.system.errors import BadFile, TooLarge

_BARE_LINK = re.compile(r"[-*+] \[\[([^\[\]|#]+)\]\]\s*")
_LINKABLE = frozenset("[]|#").isdisjoint


def update(change: Edits, *written: str, lists_all: bool = False) -> None:
    """In a drive that afterwit made, the index lists every file. One kept by hand only gains links to our new files."""
    name = entry_point(change.root).name
    if (change.root / name).is_symlink():
        return
    is_ours = lists_all or change.is_new or (change.root / sources.FORMAT_FILE).exists()
    new = {file for file in written if not (change.root / file).exists()}
    wanted = new | {file for file, _ in walk(change.root)} - change.removed if is_ours else new
    if not wanted:
        return
    document = before = change.read(name)
    linked = {
        target.removesuffix(".md")
        for pair in re.findall(r"\[\[([^\[\]|#]+)|\]\((?:\./)?([^()#]+)", document.body)
        for target in pair
    }
    links = (file.removesuffix(".md") for file in sorted(wanted - {name}))
    if missing := [
        link for link in links if link not in linked and not path_reasons(link) and _LINKABLE(link)
    ]:
        document = _with_links(document, [f"[[{link}]]" for link in missing])
    if is_ours:
        document = _without_dead_links(document, change.root, wanted)
    if document.text != before.text:
        change.write(name, document)


def follow(change: Edits, renamed: Mapping[str, str]) -> None:
    """Have the links to these files follow them."""
    if not (
        targets := {
            old.removesuffix(".md"): new.removesuffix(".md") for old, new in renamed.items()
        }
    ):
        return

    def followed(link: re.Match[str]) -> str:
        target = targets.get(link[1].removesuffix(".md"))
        return f"[[{target}{link[2]}]]" if target else link[0]

    for file in readable(
        change, {*dict(walk(change.root)), *filter(is_notes_name, renamed.values())}
    ):
        if (text := LINK.sub(followed, (document := change.read(file)).text)) != document.text:
            change.write(file, Document(document.name, text))


def readable(change: Edits, files: Iterable[str]) -> Iterator[str]:
    def is_readable(file: str) -> bool:
        with suppress(BadFile, TooLarge):
            return bool(change.read(file).text)
        return False

    return filter(is_readable, files)


def _without_dead_links(document: Document, root: Path, files: set[str]) -> Document:
    start, end = (
        (markdown.section_lines(document.body, "index") or (0, 0))
        if _dead_links(document.body, root, files)
        else (0, 0)
    )
    lines = markdown.split_lines(document.body)
    lines[start:end] = [line for line in lines[start:end] if not _dead_links(line, root, files)]
    return Document(document.name, document.head + "".join(lines))


def _dead_links(text: str, root: Path, files: set[str]) -> bool:
    links = (link[1] for line in markdown.split_lines(text) if (link := _BARE_LINK.fullmatch(line)))
    return any(f"{link}.md" not in files and not (root / link).exists() for link in links)


def _with_links(document: Document, links: list[str]) -> Document:
    if not (section := markdown.section_lines(document.body, "index")):
        return document.with_section("Index").with_bullets(*links)
    return document.with_bullets(*links, before_line=section[1])


def broken_links(document: Document, root: Path) -> list[str]:
    """Those outside code, where `[[ -f x ]]` is no link."""
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", document.body)
    targets = dict.fromkeys(link[1] for link in LINK.finditer(prose))
    found = (
        target
        for target in targets
        if not any((root / f"{target}{end}").exists() for end in ("", ".md"))
    )
    return [f"[[{target}]]" for target in found if not path_reasons(target)]


def size(document: Document) -> int:
    """How much of a document is its list of links."""
    return sum(
        len(line) for line in markdown.split_lines(document.body) if _BARE_LINK.fullmatch(line)
    )


def listed(line: str) -> str:
    """Return the file that a line of an index names, or nothing if it is another kind of line."""
    link = _BARE_LINK.fullmatch(line.strip())
    return f"{link[1].removesuffix('.md')}.md" if link else ""
