"""What `extract` and a dream learn from real sessions, and whether a dream settles pairs of notes.

Usage: python benchmarks/real_sessions.py DATA prepare FOLDER
       python benchmarks/real_sessions.py DATA score FOLDER
       python benchmarks/real_sessions.py DATA rules

DATA has data/sessions/, data/real-notes.jsonl and cases/pairs.jsonl. `prepare` makes two throwaway
machines in FOLDER, `sessions` and `pairs`, each with a script `afterwit` that runs there. Have a
model answer `afterwit dream --task` in both until it gives {}, or set `dream.command` there and run
`afterwit dream`. Then `score`. `rules` needs no model.
"""

import json
import os
import random
import re
import shlex
import sys
import tarfile
from pathlib import Path

import peers
from bench import Machine, machine

from afterwit.transcripts.rows import seconds

BYTES_PER_TOKEN = 4
BACKGROUND_NOTES = 300


def lines_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def afterwit(box: Machine, *arguments: str, stdin: str = ""):
    return json.loads(box.run(["afterwit", *arguments, "--json"], stdin))


def make_project(box: Machine, *, with_model: bool = True) -> None:
    box.git("init", "-q")
    box.git("remote", "add", "origin", "https://example.com/acme/shop")
    if with_model:
        peers.install_model()
        afterwit(box, "config", "recall.model", str(peers.MODEL))


def lay_sessions(box: Machine, data: Path) -> int:
    """Write the sessions where Claude Code keeps this project's, and return how many there are."""
    folder = box.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(box.project))
    folder.mkdir(parents=True)
    with tarfile.open(data / "data/sessions/sessions.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            text = archive.extractfile(member).read().decode()
            first_folder = re.search(r'"cwd": "([^"]+)"', text)[1]
            text = text.replace(f"{first_folder}/", f"{box.project.as_posix()}/")
            rows = [json.loads(line) for line in text.split("\n") if line]
            moved = (row | {"cwd": str(box.project)} if "cwd" in row else row for row in rows)
            file = folder / Path(member.name).name
            file.write_text("".join(f"{json.dumps(row)}\n" for row in moved))
            ended = max(seconds(row.get("timestamp")) for row in rows)
            os.utime(file, (ended, ended))
    return len([*folder.iterdir()])


def lay_pairs(box: Machine, data: Path) -> list[tuple[dict, dict]]:
    """Write an agent's notes: the older of each pair among real ones, then the newer.

    Returns each pair with its reply.
    """
    chance = random.Random(0)
    pairs = lines_of(data / "cases/pairs.jsonl")
    real = chance.sample(
        [note["text"] for note in lines_of(data / "data/real-notes.jsonl")], BACKGROUND_NOTES
    )
    older = chance.sample([*real, *(pair["older"] for pair in pairs)], len(real) + len(pairs))
    file = box.home / "agent-memory" / afterwit(box, "retain", "The shop sells tea")["file"]
    with file.open("a", encoding="utf-8") as notes:
        notes.writelines(f"- {text} [added: 2026-06-01; by: agent]\n" for text in older)
    as_an_agent = ["env", "CLAUDECODE=1", "afterwit", "retain", "--json"]
    return [
        (pair, json.loads(box.run([*as_an_agent, pair["newer"]])))
        for pair in chance.sample(pairs, len(pairs))
    ]


def found(lessons: list[dict], texts: list[str]) -> list[dict]:
    return [
        each
        for each in lessons
        if any(re.search(each["pattern"], text, re.IGNORECASE) for text in texts)
    ]


def without_a_model(data: Path) -> None:
    lessons = lines_of(data / "data/sessions/lessons.jsonl")
    with machine() as box:
        make_project(box)
        sessions = lay_sessions(box, data)
        tasks = []
        while task := afterwit(box, "dream", "--task"):
            tasks.append(task)
            afterwit(
                box,
                "dream",
                "--answer",
                "-",
                stdin=json.dumps({"task": task["task"], "operations": []}),
            )
        proposed = [entry["content"] for entry in afterwit(box, "extract", "--all")]
    said = " ".join(
        " ".join(message["text"] for task in tasks for message in task["messages"]).split()
    )
    quoted = sum(" ".join(lesson["quote"].split()) in said for lesson in lessons)
    tokens = (
        sum(len(json.dumps(task, ensure_ascii=False).encode()) for task in tasks) / BYTES_PER_TOKEN
    )
    print(
        f"{len(tasks)} tasks hold {quoted} of {len(lessons)} quotes, "
        f"in {tokens / sessions:,.0f} tokens a session"
    )
    print(f"extract proposes {len(proposed)}, which match {len(found(lessons, proposed))} lessons")
    with machine() as box:
        make_project(box)
        replies = [
            (pair, reply) for pair, reply in lay_pairs(box, data) if pair["relation"] != "distinct"
        ]
    named = sum(
        pair["older"] in [each["content"] for each in reply["related"]] for pair, reply in replies
    )
    print(f"`related` has the older note for {named} of {len(replies)} repeats and updates")


def machine_in(folder: Path) -> Machine:
    return Machine(folder.resolve() / "home", folder.resolve() / "shop")


def prepare(data: Path, folder: Path) -> None:
    for name, lay in (("sessions", lay_sessions), ("pairs", lay_pairs)):
        box = machine_in(folder / name)
        for path in box:
            path.mkdir(parents=True)
        make_project(box)
        lay(box, data)
        variables = shlex.join(f"{key}={value}" for key, value in box.env.items())
        script = folder / name / "afterwit"
        script.write_text(
            f"#!/bin/sh\ncd {shlex.quote(str(box.project))} "
            f'&& exec env -i {variables} afterwit "$@"\n'
        )
        script.chmod(0o755)


def score(data: Path, folder: Path) -> None:
    lessons = lines_of(data / "data/sessions/lessons.jsonl")
    clear = [lesson for lesson in lessons if lesson["strength"] == "clear"]
    box = machine_in(folder / "sessions")
    active = [entry["content"] for entry in afterwit(box, "list")]
    proposed = afterwit(box, "list", "--status", "proposed")
    print(f"{len(active)} active and {len(proposed)} proposed entries")
    print(
        f"The active ones match {len(found(clear, active))} of {len(clear)} clear lessons", end=", "
    )
    print(f"and {len(found(lessons, active))} of all {len(lessons)}")
    print(
        *(f"  missed: {each['lesson']}" for each in clear if each not in found(clear, active)),
        sep="\n",
    )
    print(
        *(f"  matches no label: {text}" for text in active if not found(lessons, [text])), sep="\n"
    )
    standing = {entry["content"] for entry in afterwit(machine_in(folder / "pairs"), "list")}
    pairs = lines_of(data / "cases/pairs.jsonl")
    is_settled = {
        "same": lambda pair: not {pair["older"], pair["newer"]} <= standing,
        "update": lambda pair: pair["older"] not in standing and pair["newer"] in standing,
        "distinct": lambda pair: {pair["older"], pair["newer"]} <= standing,
    }
    for relation, is_right in is_settled.items():
        own = [pair for pair in pairs if pair["relation"] == relation]
        print(f"{relation}: {sum(map(is_right, own))} of {len(own)} are right")


if __name__ == "__main__":
    data_folder, step, *rest = sys.argv[1:] or sys.exit(__doc__)
    {"prepare": prepare, "score": score, "rules": without_a_model}[step](
        Path(data_folder), *map(Path, rest)
    )
