"""Generated notes and questions, with words as unevenly used as in real ones."""

import random
from itertools import accumulate
from pathlib import Path

_COMMON = """
build test deploy cache worker queue staging index schema retry webhook lint release config database
migration token session request response handler router client server timeout branch commit review
fixture mock logger metric alert dashboard bucket image container cluster secret gateway invoice
order refund customer report export import search filter upload download thumbnail locale currency
permission role account billing checkout inventory shipping parser compiler bundle package module
plugin script cron backup replica shard partition stream batch
""".split()  # noqa: SIM905
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_SHAPES = (
    "The {} {} for {} needs a {} before the {} {} can start",
    "Run `make {}-{}` after changing the {} {} in src/{}/{}.py",
    "When the {} {} fails, check the {} first, because the {} keeps an old {} of the {}",
    "{} and {} share one {}; the {} {} is owned by the {} team",
    "Prefer the {} {} to the {} {}, which is slow on a large {} {}",
)
PER_FILE = 4000  # About as many as afterwit puts in one file before it begins the next.


class Writer:
    def __init__(self) -> None:
        self._chance = random.Random(0)
        self._words = _COMMON + ["".join(self._chance.sample(_SYLLABLES, 3)) for _ in range(20_000)]
        self._weights = list(accumulate(1 / (rank + 5) for rank in range(len(self._words))))

    def notes(self, count: int) -> list[str]:
        found: dict[str, None] = {}
        while len(found) < count:
            found[self.note()] = None
        return list(found)

    def note(self) -> str:
        return self._chance.choice(_SHAPES).format(*self.words(6))

    def question(self) -> str:
        return "why does the {} {} need a {}".format(*self.words(3))

    def words(self, count: int) -> list[str]:
        return self._chance.choices(self._words, cum_weights=self._weights, k=count)


def fill_drive(drive: Path, notes: list[str], workspace: str) -> None:
    (drive / "projects").mkdir(parents=True)
    (drive / "MEMORY.md").write_text("# Memory\n\n## Index\n")
    for number, start in enumerate(range(0, len(notes), PER_FILE), 1):
        lines = (
            f"- {text} [added: 2026-{at % 12 + 1:02}-{at % 28 + 1:02}; by: agent]\n"
            for at, text in enumerate(notes[start : start + PER_FILE])
        )
        text = f"---\nworkspace: {workspace}\n---\n# Notes\n\n{''.join(lines)}"
        (drive / f"projects/shop-{number}.md").write_text(text, encoding="utf-8")
