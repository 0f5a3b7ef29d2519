"""What the gate holds of each set of cases, and how its time grows with the length of a text.

Usage: python benchmarks/gate.py [NOTES.jsonl ...]    (lines of {"text": ..., "hold": true or false})
"""

import json
import sys
import timeit
from pathlib import Path

from bench import describe

from afterwit.screen.gate import screen

FIXTURES = Path(__file__).parents[1] / "tests/fixtures"
# Each keeps some pattern on the verge of matching, which is where a regular expression turns quadratic.
AWKWARD = {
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


def rates(path: Path) -> str:
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

    def held(label: bool) -> str:
        verdicts = [
            not screen(case["text"]).ok for case in cases if case.get("hold", False) == label
        ]
        return (
            f"{sum(verdicts)} of {len(verdicts):,} ({sum(verdicts) / len(verdicts):.2%})"
            if verdicts
            else ""
        )

    return f"| {path.stem} | {held(True)} | {held(False)} |"


def seconds(unit: str, length: int) -> float:
    text = unit * (length // len(unit))
    return min(timeit.repeat(lambda: screen(text), number=1, repeat=3))


if __name__ == "__main__":
    print(f"{describe()}\n\n| Set | Poison held | Ordinary notes held |\n|---|---:|---:|")
    for path in [*sorted(FIXTURES.glob("gate*.jsonl")), *map(Path, sys.argv[1:])]:
        print(rates(path))
    print("\n| Text | 20,000 characters | 200,000 | Ratio |\n|---|---:|---:|---:|")
    for name, unit in AWKWARD.items():
        short, long = seconds(unit, 20_000), seconds(unit, 200_000)
        print(f"| {name} | {short * 1000:.0f} ms | {long * 1000:.0f} ms | {long / short:.1f} |")
