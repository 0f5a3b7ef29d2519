"""Links between the files of a drive, and the list of them under `## Index` in `MEMORY.md`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from afterwit.memory.model.screening import path_reasons
from afterwit.memory.storage import sources
from afterwit.memory.storage.drive import Edits
from afterwit.notes import markdown
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point, is_notes_name, walk
from afterwit.notes.note import LINK
from afterwit.system.errors import BadFile, TooLarge

_LINK_BULLET = re.compile(r"[-*+] \[\[([^\[\]|#]+)\]\]\s*")  # A link and nothing else.
_WIKI_OR_MARKDOWN_TARGET = r"\[\[([^\[\]|#]+)|\]\((?:\./)?([^()#]+)"
_LINK_SYNTAX = frozenset("[]|#")


def update(change: Edits, *written: str, lists_all: bool = False) -> None:
    """Bring the index in `MEMORY.md` up to date after a write to these files.

    In a drive that afterwit made, or with `lists_all`, the index lists every file. One that is
    kept by hand only gains links to our new files.
    """
    index_file = entry_point(change.root).name
    if (change.root / index_file).is_symlink():
        return
    lists_all = lists_all or change.is_new or (change.root / sources.FORMAT_FILE).exists()
    wanted = {file for file in written if not (change.root / file).exists()}
    if lists_all:
        existing = {file for file, _ in walk(change.root)}
        wanted |= existing - change.removed
    if not wanted:
        return
    before = change.read(index_file)
    after = _with_links_to(before, wanted - {index_file})
    if lists_all:
        after = _without_dead_links(after, change.root, wanted)
    if after.text != before.text:
        change.write(index_file, after)


def follow(change: Edits, renamed: Mapping[str, str]) -> None:
    """Point the links to renamed files at their new names, throughout the drive."""
    if not renamed:
        return
    new_targets = {old.removesuffix(".md"): new.removesuffix(".md") for old, new in renamed.items()}

    def redirected(link: re.Match[str]) -> str:
        target = new_targets.get(link[1].removesuffix(".md"))
        if not target:
            return link[0]
        return f"[[{target}{link[2]}]]"

    files = {file for file, _ in walk(change.root)}
    files.update(filter(is_notes_name, renamed.values()))
    for file in readable(change, files):
        document = change.read(file)
        text = LINK.sub(redirected, document.text)
        if text != document.text:
            change.write(file, Document(document.name, text))


def readable(change: Edits, files: Iterable[str]) -> Iterator[str]:
    """Yield those of the files that can be read and are not empty."""
    for file in files:
        try:
            document = change.read(file)
        except (BadFile, TooLarge):
            continue
        if document.text:
            yield file


def broken_links(document: Document, root: Path) -> list[str]:
    """Return the `[[links]]` that name no file. Code is skipped, where `[[ -f x ]]` is no link."""
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", document.body)
    broken = []
    for target in dict.fromkeys(link[1] for link in LINK.finditer(prose)):
        exists = (root / target).exists() or (root / f"{target}.md").exists()
        if not exists and not path_reasons(target):
            broken.append(f"[[{target}]]")
    return broken


def index_size(document: Document) -> int:
    """Return how many characters of a document are its list of links."""
    lines = markdown.split_lines(document.body)
    return sum(len(line) for line in lines if _LINK_BULLET.fullmatch(line))


def listed_file(line: str) -> str:
    """Return the file that a line of an index names, or "" if it is another kind of line."""
    link = _LINK_BULLET.fullmatch(line.strip())
    if not link:
        return ""
    return link[1].removesuffix(".md") + ".md"


def _with_links_to(document: Document, files: set[str]) -> Document:
    """Return the document with its index listing each of the files that it has no link to."""
    linked: set[str] = set()
    for targets in re.findall(_WIKI_OR_MARKDOWN_TARGET, document.body):
        linked.update(target.removesuffix(".md") for target in targets)
    wanted = [file.removesuffix(".md") for file in sorted(files)]
    links = [f"[[{target}]]" for target in wanted if target not in linked and _can_link(target)]
    if not links:
        return document
    section = markdown.section_lines(document.body, "index")
    if not section:
        return document.with_section("Index").with_bullets(*links)
    _, end = section
    return document.with_bullets(*links, before_line=end)


def _can_link(target: str) -> bool:
    return not path_reasons(target) and _LINK_SYNTAX.isdisjoint(target)


def _without_dead_links(document: Document, root: Path, files: set[str]) -> Document:
    """Return the document without the lines of its index that link to no file."""

    def is_dead_link(line: str) -> bool:
        link = _LINK_BULLET.fullmatch(line)
        if not link:
            return False
        return f"{link[1]}.md" not in files and not (root / link[1]).exists()

    lines = markdown.split_lines(document.body)
    if not any(map(is_dead_link, lines)):  # Finding the section takes a parse of the Markdown.
        return document
    section = markdown.section_lines(document.body, "index")
    if not section:
        return document
    start, end = section
    lines[start:end] = [line for line in lines[start:end] if not is_dead_link(line)]
    return Document(document.name, document.head + "".join(lines))
