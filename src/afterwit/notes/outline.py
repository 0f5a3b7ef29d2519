"""What each note stands under. "Truncate the orders" means something else below "Never do these in production:"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from afterwit.notes import markdown
from afterwit.notes.markdown import Passage

_LABEL_LENGTH = 200


class Situated(NamedTuple):
    """`above` has the headings, the list's lead-in and the parent bullets, outermost first and whole."""

    passage: Passage
    block: str
    above: tuple[str, ...]


def situated(blocks: Iterable[str], *, all_in_context: bool = False) -> Iterator[Situated]:
    """A note that afterwit wrote stands alone, wherever it happened to be put; unless its writer chose the place."""
    headings: dict[int, str] = {}
    lead_in: list[str] = []
    parents: list[str] = []
    is_first = True
    for block in blocks:
        for item in markdown.contents(block):
            if isinstance(item, markdown.Heading):
                headings = {level: title for level, title in headings.items() if level < item.level}
                if not (is_first and item.level == 1):  # The file's title adds nothing.
                    headings[item.level] = item.title
                lead_in, parents = [], []
            elif not markdown.says_something(item.note):
                parents[item.depth :] = [""] * (item.kind == "bullet")
                continue
            else:
                del parents[item.depth :]
                if item.kind == "prose" and not item.depth:
                    lead_in = []
                is_alone = (
                    item.note.by
                    and not all_in_context
                    and item.note.metadata.get("context") != "outline"
                )
                yield Situated(
                    item,
                    block,
                    () if is_alone else (*headings.values(), *lead_in, *filter(None, parents)),
                )
                if item.kind == "bullet":
                    parents.append(item.note.content)
                elif (
                    item.kind == "prose"
                    and not item.depth
                    and item.note.content.rstrip("*_").endswith(":")
                ):
                    lead_in = [item.note.content]
            is_first = False


def label(text: str) -> str:
    """A text as it is shown above another."""
    return text if len(text) <= _LABEL_LENGTH else f"{text[: _LABEL_LENGTH - 1]}…"
