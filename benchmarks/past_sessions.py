"""Searching real sessions beside agentsview and MemPalace, and recall at the moment of action.

Usage: python benchmarks/past_sessions.py DATA [--no-peers] [QUESTIONS.jsonl ...]

DATA has data/sessions/ and data/decisions/. Further files of questions are scored too. The peers
need Linux, and take about five minutes.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
import uuid
from pathlib import Path

import decisions
import peers
import session_peers
from bench import Machine, describe, machine
from real_sessions import afterwit, lay_sessions, lines_of, make_project
from session_peers import Run
from stdio_client import connected

PAUSE_SECONDS = 2.5  # After which a server looks for changed transcripts again.
HOOK_ROUNDS = 40


def cost_of(box: Machine, *command: str) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a command."""
    with subprocess.Popen(command, cwd=box.project, env=box.env, stdout=subprocess.DEVNULL) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def own(box: Machine, queries: list[str]) -> Run:
    afterwit(box, "config", "recall.model", "off")
    keywords, _ = cost_of(box, "afterwit", "index")
    afterwit(box, "config", "recall.model", str(peers.MODEL))
    vectors, megabytes = cost_of(box, "afterwit", "index")
    with connected(box, "afterwit-mcp") as client:
        client.call("history", query="warm up")
        times = [client.milliseconds("history", query=query) for query in queries]
        answers = [client.call("history", query=query)[0] for query in queries]
        after_a_pause = []
        for query in queries[:5]:
            time.sleep(PAUSE_SECONDS)
            after_a_pause.append(client.milliseconds("history", query=query))
        server_megabytes = client.peak_megabytes()
    print(
        f"  afterwit: keywords in {keywords:.1f} CPU s, vectors in {vectors:.1f} more and "
        f"{megabytes:.0f} MB; a query takes {statistics.median(times):.1f} ms, or "
        f"{statistics.median(after_a_pause):.1f} after a pause, in {server_megabytes:.0f} MB"
    )
    rankings = [[hit["source"].partition("/")[2] for hit in hits] for hits in answers]
    return Run(keywords + vectors, rankings, statistics.median(times))


def hits(questions: list[dict], ranking_of: dict[str, list[str]]) -> str:
    def share(depth: int) -> float:
        return statistics.mean(
            not set(each["sessions"]).isdisjoint(ranking_of[each["query"]][:depth])
            for each in questions
        )

    return f"{share(1):.2f} / {share(5):.2f}"


def multiply_sessions(box: Machine, times: int) -> None:
    """Add copies of each session, with the words of each text shuffled so that none is cached."""
    chance = random.Random(0)

    def shuffled(match: re.Match) -> str:
        words = match[2].split(" ")
        return f'{match[1]}{" ".join(chance.sample(words, len(words)))}"'

    for file in list(decisions.transcripts_of(box).iterdir()):
        for _ in range(times - 1):
            text = re.sub(r'("(?:text|content)": ")((?:[^"\\]|\\.)*)"', shuffled, file.read_text())
            file.with_stem(str(uuid.uuid4())).write_text(text)


def time_tool_hook(box: Machine) -> None:
    decisions.hook(box, "timed", "SessionStart")
    decisions.hook(box, "timed", "UserPromptSubmit", prompt="Go on")
    read = {
        "session_id": "timed",
        "cwd": str(box.project),
        "hook_event_name": "PreToolUse",
        "tool_name": "Read",
        "tool_input": {"file_path": str(box.project / "cmd/main.go")},
    }
    commands = {
        "floor": ([sys.executable, "-c", "import json"], ""),
        "hook": (["afterwit-hook", "claude"], json.dumps(read)),
    }
    time.sleep(PAUSE_SECONDS)  # For the workers that those have started.
    floor, hook = box.medians(commands, HOOK_ROUNDS).values()
    print(f"A silent tool hook takes {hook:.1f} ms: {hook / floor:.2f} times `import json`")


def main(data: Path, more: list[Path], with_peers: bool) -> None:
    sets = {file.name: lines_of(file) for file in [data / "data/sessions/questions.jsonl", *more]}
    queries = [question["query"] for questions in sets.values() for question in questions]
    tools = {"afterwit": own}
    if with_peers:
        session_peers.install()
        tools |= {"agentsview": session_peers.agentsview, "MemPalace": session_peers.mempalace}
    print(describe())
    with machine() as box:
        make_project(box)
        print(f"{lay_sessions(box, data)} sessions")
        for name, tool in tools.items():
            run = tool(box, queries)
            ranking_of = dict(zip(queries, run.rankings, strict=True))
            scores = ", ".join(f"{file} {hits(each, ranking_of)}" for file, each in sets.items())
            print(f"{name}: {scores}; index {run.index_cpu:.1f} CPU s; query {run.query_ms:.1f} ms")
        time_tool_hook(box)
    with machine() as box:
        make_project(box)
        lay_sessions(box, data)
        multiply_sessions(box, 10)
        print("Ten times the sessions")
        own(box, queries)
    decisions.measure(data)


if __name__ == "__main__":
    folder, *files = [each for each in sys.argv[1:] if each != "--no-peers"] or sys.exit(__doc__)
    main(Path(folder), [*map(Path, files)], "--no-peers" not in sys.argv)
