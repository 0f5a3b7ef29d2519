"""Recall, prime and retain beside devin-memory and server-memory, on the same generated notes.

Usage: python benchmarks/recall_speed.py [NOTES ...]
"""

import json
import statistics
import sys
from collections.abc import Callable

import peers
from bench import Machine, machine
from made_up_notes import Writer, fill_drive
from stdio_client import connected


def main(counts: list[int]) -> None:
    print("| Notes | What | afterwit | Peer | Times faster |\n|---:|---|---:|---:|---:|")
    for count in counts:
        writer = Writer()
        with machine() as box:
            notes = writer.notes(count + 9)
            notes, later = notes[:count], notes[count:]
            _fill(box, notes)
            _alone(
                count,
                "First keyword index",
                f"{box.milliseconds(['afterwit', 'prime']) / 1000:.1f} s",
            )
            questions = [writer.question() for _ in range(9 if count > 10_000 else 31)]
            _commands(
                box,
                count,
                "recall --keywords",
                questions,
                lambda program, text: [program, "recall", text],
            )
            _commands(box, count, "prime", questions, lambda program, _: [program, "prime"])
            _commands(box, count, "retain", later, lambda program, text: [program, "retain", text])
            peers.make_vectors(box, str(count))
            _servers(box, count, notes, questions)
            _prompts(box, count, questions[:9])


def _fill(box: Machine, notes: list[str]) -> None:
    box.git("init", "-q")
    box.git("remote", "add", "origin", "https://example.com/acme/shop")
    fill_drive(drive := box.home / "agent-memory", notes, "example.com/acme/shop")
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Fill the drive"]):
        box.git(*step, cwd=drive)
    peers.fill_devin(box, notes)
    (box.project / ".gitignore").write_text("memory.db*\n")


def _commands(
    box: Machine, count: int, what: str, texts: list[str], command: Callable[[str, str], list[str]]
) -> None:
    ours = [[*command("afterwit", text), *what.split()[1:]] for text in texts]
    times = [
        (box.milliseconds(o), box.milliseconds(command(peers.DEVIN, t)))
        for o, t in zip(ours, texts, strict=True)
    ]
    _beside(
        count,
        f"`{what}`, whole process; devin-memory",
        *map(statistics.median, zip(*times, strict=True)),
    )


def _servers(box: Machine, count: int, notes: list[str], questions: list[str]) -> None:
    with (
        connected(box, "afterwit-mcp") as ours,
        connected(box, peers.DEVIN_SERVER) as devin,
        connected(box, peers.GRAPH_SERVER, **peers.fill_graph(box, notes)) as graph,
    ):
        calls = ((ours, "recall"), (devin, "recall"), (graph, "search_nodes"))
        times = [
            [client.milliseconds(tool, query=text) for client, tool in calls] for text in questions
        ]
        hybrid, *others = map(statistics.median, zip(*times[2:], strict=True))
        for name, other in zip(("devin-memory", "server-memory"), others, strict=True):
            _beside(count, f"Recall over MCP, with the model; {name}", hybrid, other)
        ours.call("retain", content="One more note, for the server to index and embed")
        ours.call("recall", query=questions[0])
        _alone(count, "The server's peak memory", f"{ours.peak_megabytes():.0f} MB")


def _prompts(box: Machine, count: int, questions: list[str]) -> None:
    def fire(event: str, prompt: str = "") -> float:
        payload = {
            "hook_event_name": event,
            "session_id": "s",
            "cwd": str(box.project),
            "prompt": prompt,
        }
        return box.milliseconds(["afterwit-hook", "claude"], json.dumps(payload))

    fire("SessionStart")
    times = [
        (
            fire("UserPromptSubmit", text),
            fire("Stop"),
            fire("UserPromptSubmit", "go on"),
            fire("Stop"),
        )
        for text in questions
    ]
    searching, _, silent, _ = map(statistics.median, zip(*times, strict=True))
    _alone(
        count, 'Prompt hook that searches (for "go on")', f"{searching:.0f} ms ({silent:.0f} ms)"
    )


def _beside(count: int, what: str, ours: float, theirs: float) -> None:
    print(
        f"| {count:,} | {what} | {ours:.1f} ms | {theirs:.1f} ms | {theirs / ours:.2f} |",
        flush=True,
    )


def _alone(count: int, what: str, figure: str) -> None:
    print(f"| {count:,} | {what} | {figure} | | |", flush=True)


if __name__ == "__main__":
    peers.install()
    main([int(count) for count in sys.argv[1:] or (1000, 10_000, 100_000)])
