"""An agent's `retain`, the hooks and `extract` with a 500 MB transcript, as ratios to a 50 KB one.

Usage: python benchmarks/long_transcript.py    (Linux, for the unit of peak memory)
"""

import json
import statistics
import sys
import time
from pathlib import Path

from bench import Machine, describe, machine

PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=-3); "
    "print(resource.getrusage(-1)[2])"
)
OUTPUT = Path(json.__file__).read_text()  # Real code, so that common words are all there.


def row(role: str, content: object) -> str:
    return (
        json.dumps({"type": role, "uuid": str(time.time_ns()), "message": {"content": content}})
        + "\n"
    )


def call(key: object, name: str, **arguments: str) -> str:
    return row("assistant", [{"type": "tool_use", "id": key, "name": name, "input": arguments}])


def result(key: object, text: str) -> str:
    return row("user", [{"type": "tool_result", "tool_use_id": key, "content": text}])


def measure(box: Machine, megabytes: float) -> list[float]:
    path, times = box.home / "transcript.jsonl", []
    with path.open("w", buffering=1) as file:
        while file.tell() < megabytes * 1e6:
            file.write(
                row("user", "Now fix it.")  # With a lesson in each, `extract` would stop early.
                + call(-1, "Read")
                + result(-1, OUTPUT)
            )

        def hook(event: str) -> float:
            payload = {
                "hook_event_name": event,
                "session_id": "s",
                "cwd": str(box.project),
                "transcript_path": str(path),
            }
            return box.milliseconds(["afterwit-hook", "claude"], json.dumps(payload))

        for number in range(9):
            prompt, note = (
                hook("UserPromptSubmit"),
                f"Service {number} needs a default encoder for strings",
            )
            file.write(row("user", "Go on.") + call(number, "mcp__afterwit__retain", content=note))
            retain = box.milliseconds(["env", "CLAUDECODE=1", "afterwit", "retain", note])
            file.write(result(number, "Saved."))
            times.append((retain, prompt, hook("Stop")))
    start = time.perf_counter()
    peak = int(box.run([sys.executable, "-c", PEAK, "afterwit", "extract", "s"])) / 1000
    return [*map(statistics.median, zip(*times, strict=True)), time.perf_counter() - start, peak]


if __name__ == "__main__":
    with machine() as one, machine() as other:
        short, long = measure(one, 0.05), measure(other, 500)
    print(f"{describe()}\n\n| | 50 KB | 500 MB | Ratio |\n|---|---:|---:|---:|")
    names = (
        "`retain`, ms",
        "Prompt hook, ms",
        "Turn-end hook, ms",
        "`extract`, s",
        "`extract`, peak MB",
    )
    for name, small, large in zip(names, short, long, strict=True):
        print(f"| {name} | {small:.3g} | {large:.3g} | {large / small:.2f} |")
