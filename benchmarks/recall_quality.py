"""How often recall finds the right note, and conflicts the right pair, beside devin-memory.

Usage: python benchmarks/recall_quality.py [LOCOMO_FOLDER]
"""

import json
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import peers
from bench import Machine, machine
from stdio_client import connected

FIXTURES = Path(__file__).parents[1] / "tests/fixtures"


class Answer(NamedTuple):
    is_first: bool
    is_in_first_five: bool
    is_anywhere: bool
    results: int


def main(locomo: Path | None) -> None:
    print("| hit@1 / hit@5 / hit@10 (mean results) | afterwit | Keywords alone | devin-memory |")
    print("|---|---:|---:|---:|")
    sets = {"LoCoMo": sorted(locomo.glob("conv*.json"))} if locomo else {}
    for name, files in (sets | {"Coding notes": [FIXTURES / "recall.json"]}).items():
        columns = zip(*map(_hits, files), strict=True)
        rates = [_rates([hit for hits in column for hit in hits]) for column in columns]
        print(f"| {name} | {' | '.join(rates)} |")
    print("\n| Prompts | With a relevant note: it is brought up | With none: something is |")
    print("|---|---:|---:|")
    for name, model in (("With the model", peers.MODEL), ("Keywords", "off")):
        print(f"| {name} | {' | '.join(_at_prompts(model))} |")
    print("\n| Conflicts: found, false | afterwit | devin-memory |\n|---|---:|---:|")
    for name in ("conflicts", "conflicts-unseen"):
        print(f"| `{name}` | {' | '.join(_linked(FIXTURES / f'{name}.jsonl'))} |")


def _hits(file: Path) -> list[list[Answer]]:
    data = json.loads(file.read_bytes())
    with machine() as box:
        texts = _filled(box, data, peers.MODEL)
        peers.fill_devin(box, [*texts.values()])

        def scored(recall: Callable[[str], list[dict]]) -> list[Answer]:
            return [
                _answer(recall(each["query"]), {texts[i] for i in each["relevant"]})
                for each in data["queries"]
            ]

        with connected(box, "afterwit-mcp") as ours, connected(box, peers.DEVIN_SERVER) as theirs:
            hybrid = scored(lambda query: ours.call("recall", query=query, limit=10)[0])
            box.run(["afterwit", "config", "recall.model", "off"])
            keywords = scored(lambda query: ours.call("recall", query=query, limit=10)[0])
            return [
                hybrid,
                keywords,
                scored(lambda query: theirs.call("recall", query=query, limit=10)),
            ]


def _answer(found: list[dict], right: set[str]) -> Answer:
    is_right = [entry["content"] in right for entry in found if entry]
    return Answer(any(is_right[:1]), any(is_right[:5]), any(is_right), len(is_right))


def _at_prompts(model: object) -> list[str]:
    """Through the hook, on the half of the prompts that no threshold was chosen on."""
    data = json.loads((FIXTURES / "prompts.json").read_bytes())
    wanted, unwanted = [], []
    with machine() as box:
        texts = _filled(box, data, model)
        box.run(["afterwit", "config", "prime.max_tokens", "35"])  # No entry fits.
        for number, each in enumerate(data["queries"][1::2]):
            for event in ("SessionStart", "UserPromptSubmit"):
                payload = {
                    "hook_event_name": event,
                    "session_id": number + 1,
                    "cwd": str(box.project),
                }
                told = box.run(
                    ["afterwit-hook", "claude"], json.dumps(payload | {"prompt": each["query"]})
                )
            context = (
                json.loads(told or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
            )
            if each["relevant"]:
                wanted.append(any(texts[i] in context for i in each["relevant"]))
            else:
                unwanted.append(bool(context))
    return [f"{sum(told)} of {len(told)}" for told in (wanted, unwanted)]


def _linked(file: Path) -> list[str]:
    """Each pair in a store of its own."""
    pairs = [json.loads(line) for line in file.read_bytes().splitlines()]
    ours, theirs = [], []
    for pair in pairs:
        with machine() as box:
            for program, linked in (("afterwit", ours), (peers.DEVIN, theirs)):
                box.run([program, "retain", pair["older"]])
                box.run([program, "retain", pair["newer"]])
                linked.append(bool(json.loads(box.run([program, "conflicts", "--json"]))))

    def count(linked: list[bool], label: bool) -> str:
        among = [
            found for found, pair in zip(linked, pairs, strict=True) if pair["conflict"] is label
        ]
        return f"{sum(among)} of {len(among)}"

    return [f"{count(linked, True)}, {count(linked, False)}" for linked in (ours, theirs)]


def _filled(box: Machine, data: dict, model: object) -> dict[str, str]:
    texts = {note["id"]: " ".join(note["text"].split()) for note in data["notes"]}
    (box.home / "agent-memory").mkdir()
    (box.home / "agent-memory/MEMORY.md").write_text(
        "".join(f"- {text}\n" for text in texts.values()), "utf-8"
    )
    box.run(["afterwit", "config", "recall.model", str(model)])
    box.run(["afterwit", "index"])
    return texts


def _rates(answers: list[Answer]) -> str:
    *rates, results = map(statistics.mean, zip(*answers, strict=True))
    return " / ".join(f"{rate:.3f}" for rate in rates) + f" ({results:.1f})"


if __name__ == "__main__":
    peers.install()
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
