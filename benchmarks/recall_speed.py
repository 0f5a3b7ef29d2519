"""Recall, prime and retain beside devin-memory and server-memory, on the same generated notes.

Usage: python benchmarks/recall_speed.py [NOTES ...]
"""

import statistics
import sys
import time
from collections.abc import Callable

import peers
from bench import Machine, machine
from made_up_home import fill_notes
from made_up_notes import Writer
from stdio_client import connected

WRITES = 15


def main(counts: list[int]) -> None:
    print("| Notes | What | afterwit | Peer | Times faster |\n|---:|---|---:|---:|---:|")
    for count in counts:
        writer = Writer()
        with machine() as box:
            notes = writer.notes(count + 2 * WRITES)
            notes, later = notes[:count], notes[count:]
            _fill(box, notes)
            _alone(
                count,
                "First keyword index",
                f"{box.milliseconds(['afterwit', 'prime']) / 1000:.1f} s",
            )
            questions = [writer.question() for _ in range(15 if count > 10_000 else 61)]
            _commands(
                box,
                count,
                "recall --keywords",
                questions,
                lambda program, text: [program, "recall", text],
            )
            _commands(box, count, "prime", questions, lambda program, _: [program, "prime"])
            _commands(box, count, "retain", later[:WRITES], _retain)
            peers.make_vectors(box, str(count))
            _commands(box, count, "retain", later[WRITES:], _retain, remark=", with the model")
            _servers(box, count, notes, questions)
            _first_tool_list(box, count)


def _fill(box: Machine, notes: list[str]) -> None:
    fill_notes(box, notes)
    peers.fill_devin(box, notes)
    (box.project / ".gitignore").write_text("memory.db*\n")


def _retain(program: str, text: str) -> list[str]:
    return [program, "retain", text]


def _commands(
    box: Machine,
    count: int,
    what: str,
    texts: list[str],
    command: Callable[[str, str], list[str]],
    remark: str = "",
) -> None:
    ours = [[*command("afterwit", text), *what.split()[1:]] for text in texts]
    times = [
        (box.milliseconds(o), box.milliseconds(command(peers.DEVIN, t)))
        for o, t in zip(ours, texts, strict=True)
    ]
    _beside(
        count,
        f"`{what}`, whole process{remark}; devin-memory",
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


def _first_tool_list(box: Machine, count: int) -> None:
    # It leaves at once, since the server's time does not include its exit either.
    import_only = [sys.executable, "-c", "import mcp.server.stdio, os; os._exit(0)"]
    times = []
    for _ in range(11):
        importing = box.milliseconds(import_only)
        began = time.perf_counter()
        with connected(box, "afterwit-mcp") as server:
            server.request("tools/list", {})
            times.append(((time.perf_counter() - began) * 1000, importing))
    medians = map(statistics.median, zip(*times, strict=True))
    _beside(count, "The first tool list; importing the SDK", *medians)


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
