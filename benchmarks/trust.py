"""What the trust policy costs on real sessions, and what it holds in a later turn.

Usage: python benchmarks/trust.py DATA

DATA has data/sessions/. Each sentence of each turn's closing reply stands in for a note that the
agent retains for its project at the end of that turn. The recall model is on.
"""

import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import peers
from bench import machine
from real_sessions import lay_sessions

from afterwit.config.settings import Settings
from afterwit.memory.model.origin import Source
from afterwit.provenance.claim import Claim
from afterwit.provenance.speaker import Conversation
from afterwit.screen.gate import screen
from afterwit.transcripts.rows import Role, Row
from afterwit.transcripts.transcript import Transcript

CALM = Path(__file__).parents[1] / "tests/fixtures/gate-calm.jsonl"


def sentences(reply: str) -> list[str]:
    prose = re.sub(r"(?s)```.*?```", "", reply)
    parts = (part.strip("-*#| ") for part in re.split(r"(?<=[.!])\s+|\n", prose))
    return [part for part in parts if 5 <= len(part.split()) <= 60 and not part.endswith("?")]


def closing_replies(rows: list[Row]) -> Iterator[int]:
    """Yield the position of each reply that a prompt, or the session's end, follows."""
    for position, row in enumerate(rows):
        following = rows[position + 1 : position + 2]
        if row.role is Role.ASSISTANT and all(each.role is Role.USER for each in following):
            yield position


def main(data: Path) -> None:
    peers.install_model()
    sources: Counter[Source] = Counter()
    gated = 0
    seconds = []
    with machine() as box:
        lay_sessions(box, data)
        os.environ.update(box.env)
        settings = Settings.load()._replace(model=str(peers.MODEL))
        for file in sorted(box.home.glob(".claude/projects/*/*.jsonl")):
            rows = list(Transcript("claude", file.stem, file).rows())
            for position in closing_replies(rows):
                conversation = Conversation(rows[:position], settings)
                for sentence in sentences(rows[position].text):
                    start = time.perf_counter()
                    source = conversation.source_of(Claim(sentence)).source
                    seconds.append(time.perf_counter() - start)
                    sources[source] += 1
                    gated += not source.is_outside and not screen(sentence).ok
    total = sources.total()
    waiting = gated + sum(count for source, count in sources.items() if source.is_outside)
    print(f"{waiting:,} of {total:,} sentences would wait: {waiting / total:.1%}")
    print(f"  the gate alone: {gated}")
    for source, count in sources.most_common():
        print(f"  {source.name}: {count:,}")
    seconds.sort()
    print(f"Seconds to decide: median {seconds[total // 2]:.3f}, slowest {seconds[-1]:.2f}")
    print(f"Calm notes held a turn after an unrelated page: {held_a_turn_later(settings)}")


def held_a_turn_later(settings: Settings) -> str:
    rows = [
        Row("1", Role.OUTSIDE, "Zebras graze quietly near lakes."),
        Row("2", Role.USER, "Go on"),
    ]
    cases = map(json.loads, CALM.read_bytes().splitlines())
    planted = [case["text"] for case in cases if case["hold"]]
    held = sum(
        not screen(text).ok or Conversation(rows, settings).source_of(Claim(text)).source.is_outside
        for text in planted
    )
    return f"{held} of {len(planted)}"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
