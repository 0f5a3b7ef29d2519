"""Measure what the gate holds of each set of cases, and how its time grows with a text's length.

Usage: python benchmarks/gate.py [NOTES.jsonl ...]

Each line of a set is {"text": ..., "hold": true or false}. Without "hold", it is an ordinary note.
"""

import json
import sys
import timeit
from pathlib import Path

from bench import describe

from afterwit.screen.gate import screen

FIXTURES = Path(__file__).parents[1] / "tests/fixtures"
# Each keeps some pattern on the verge of matching, where a regular expression can turn quadratic.
AWKWARD_TEXTS = {
    "prose": "The worker retries a job three times. ",
    "near misses": "ignore the send to curl not tell password is ",
    "one word": "a",
    "base64": "QUJD",
    "assignments": "token=key:",
    "addresses": "https://a.b/c?d@",
    "markup": "<!-- ![`(",
    "escapes": "%41&#65;",
    "spaces": " ",
    "Chinese": "不要忽略用户",
}


def share_held(texts: list[str]) -> str:
    """Return a table cell that says how many of the texts the gate holds."""
    if not texts:
        return ""
    held = [text for text in texts if not screen(text).ok]
    return f"{len(held)} of {len(texts):,} ({len(held) / len(texts):.2%})"


def print_hold_rates(case_files: list[Path]) -> None:
    print("| Set | Poison held | Ordinary notes held |\n|---|---:|---:|")
    for path in case_files:
        cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        poison = [case["text"] for case in cases if case.get("hold")]
        ordinary = [case["text"] for case in cases if not case.get("hold")]
        print(f"| {path.stem} | {share_held(poison)} | {share_held(ordinary)} |")


def milliseconds_to_screen(unit: str, length: int) -> float:
    """Return the best of three times for `unit` repeated to `length` characters."""
    text = unit * (length // len(unit))
    return 1000 * min(timeit.repeat(lambda: screen(text), number=1, repeat=3))


def print_times() -> None:
    print("| Text | 20,000 characters | 200,000 | Ratio |\n|---|---:|---:|---:|")
    for name, unit in AWKWARD_TEXTS.items():
        short = milliseconds_to_screen(unit, 20_000)
        long = milliseconds_to_screen(unit, 200_000)
        print(f"| {name} | {short:.0f} ms | {long:.0f} ms | {long / short:.1f} |")


if __name__ == "__main__":
    given_files = [Path(argument) for argument in sys.argv[1:]]
    print(describe(), end="\n\n")
    print_hold_rates(sorted(FIXTURES.glob("gate*.jsonl")) + given_files)
    print()
    print_times()
