"""Whether a past decision reaches the agent unasked, and whether the hooks are otherwise silent.

Usage: python benchmarks/decisions.py DATA [--show]

DATA has data/decisions/ and data/sessions/. `--show` prints each decision beside what was told.
"""

import json
import os
import random
import re
import sys
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from bench import Machine, machine
from real_sessions import afterwit, lay_sessions, make_project

from afterwit.search.terms import content_words
from afterwit.transcripts.rows import Role
from afterwit.transcripts.transcript import Transcript

FIRST_DAY = datetime(2026, 1, 1, tzinfo=timezone.utc)
SHARE_OF_THE_RULE = 0.6  # Of the decision's words, for the rule to count as quoted.
REAL_PROMPTS = 150
SHORT_PROMPTS = (
    "commit this",
    "yes",
    "go on",
    "run the tests",
    "fix the failing test",
    "thanks, looks good",
    "push it and open a PR",
    "what is left?",
    "try again",
    "undo that",
)


class Told(NamedTuple):
    task: dict
    sources: list[str]  # Those that hold the decision, the one that is in force last.
    text: str

    @property
    def has_reached(self) -> bool:
        return self.sources[-1][:8] in self.text

    @property
    def has_the_rule(self) -> bool:
        rule = set(content_words(self.task["decision"]))
        quoted = rule.intersection(content_words(self.text))
        return self.has_reached and len(quoted) >= SHARE_OF_THE_RULE * len(rule)


def hook(box: Machine, session: str, event: str, **fields: object) -> str:
    payload = {"session_id": session, "cwd": str(box.project), "hook_event_name": event, **fields}
    reply = json.loads(box.run(["afterwit-hook", "claude"], json.dumps(payload)) or "{}")
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def told(box: Machine, prompt: str, file: str = "") -> str:
    """What a new session hears at its first prompt, and when it then reads a file."""
    session = str(uuid.uuid4())
    text = hook(box, session, "UserPromptSubmit", prompt=prompt)
    if file:
        read = {"tool_name": "Read", "tool_input": {"file_path": str(box.project / file)}}
        text += "\n" + hook(box, session, "PreToolUse", **read)
    return text.strip()


def transcripts_of(box: Machine) -> Path:
    return box.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(box.project))


def lay_conversation(box: Machine, messages: list[dict], day: int) -> str:
    session = str(uuid.uuid4())
    rows = (
        {
            "type": message["role"],
            "uuid": str(uuid.uuid4()),
            "cwd": str(box.project),
            "timestamp": (FIRST_DAY + timedelta(days=day, minutes=at)).isoformat(),
            "message": {"content": message["text"]},
        }
        for at, message in enumerate(messages)
    )
    transcripts_of(box).mkdir(parents=True, exist_ok=True)
    (transcripts_of(box) / f"{session}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return session


def commit(box: Machine, file: str, message: str) -> str:
    path = box.project / file
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"# {uuid.uuid4()}\n")
    box.git("add", file)
    box.git("commit", "-qm", message)
    return box.git("rev-parse", "HEAD").strip()


def lay_task(box: Machine, task: dict, day: int) -> list[str]:
    commit(box, task["file"], f"Add {task['file']}")
    if "commit" not in task:
        conversations = enumerate(task["conversations"])
        return [lay_conversation(box, messages, day + 30 * at) for at, messages in conversations]
    deciding = commit(box, task["file"], "{subject}\n\n{body}".format(**task["commit"]))
    commit(box, task["file"], task["later_commit"])
    return [deciding]


def report_silence(name: str, texts: list[str]) -> None:
    print(f"Silent for {texts.count('')} of {len(texts)}: {name}")


def real_prompts(box: Machine) -> list[str]:
    files = sorted(transcripts_of(box).iterdir())
    rows = (row for file in files for row in Transcript("claude", file.stem, file).messages())
    return [row.text for row in rows if row.role is Role.USER]


def replay_real_sessions(data: Path, shows: bool) -> None:
    """Send each real prompt and first read of a file, with the earlier sessions as the past."""
    at_prompts = []
    at_files = []
    with machine() as box:
        make_project(box, with_model=False)
        lay_sessions(box, data)
        later = transcripts_of(box).rename(box.home / "later")
        transcripts_of(box).mkdir()
        for file in sorted(later.iterdir(), key=os.path.getmtime):
            opened = set()
            for row in Transcript("claude", file.stem, file).rows():
                path = row.arguments.get("file_path") if row.is_call else None
                if row.role is Role.USER:
                    at_prompts.append(hook(box, file.stem, "UserPromptSubmit", prompt=row.text))
                    if shows and at_prompts[-1]:
                        print(f"\n=== real: {row.text[:500]!r}\n{at_prompts[-1]}")
                elif path and path not in opened:
                    opened.add(path)
                    at_files.append(hook(box, file.stem, "PreToolUse", tool_input=row.arguments))
            file.rename(transcripts_of(box) / file.name)
            afterwit(box, "sessions")
    report_silence("real prompts, with their own past", at_prompts)
    report_silence("real first reads or edits of a file, likewise", at_files)


def measure(data: Path, shows: bool = False) -> None:
    given = json.loads((data / "data/decisions/tasks.json").read_bytes())
    chance = random.Random(0)
    replay_real_sessions(data, shows)
    with machine() as box:
        make_project(box, with_model=False)
        lay_sessions(box, data)
        changed = sorted({file for each in afterwit(box, "sessions") for file in each["files"]})
        prompts = chance.sample(real_prompts(box), REAL_PROMPTS)
        tasks = {task["prompt"]: task for task in given["tasks"]}.values()
        on_real = [told(box, task["prompt"], chance.choice(changed)) for task in tasks]
        report_silence("a task's prompt and any file, with the real sessions as the past", on_real)
        report_silence("short prompts there", [told(box, prompt) for prompt in SHORT_PROMPTS])
    results = []
    for source in sorted({task["source"] for task in given["tasks"]}):
        with machine() as box:
            make_project(box, with_model=False)
            for day, decoy in enumerate(given["decoys"]):
                lay_conversation(box, decoy, day)
            tasks = [task for task in given["tasks"] if task["source"] == source]
            sources = [lay_task(box, task, chance.randrange(100)) for task in tasks]
            afterwit(box, "index")
            for task, deciding in zip(tasks, sources, strict=True):
                results.append(Told(task, deciding, told(box, task["prompt"], task["file"])))
            if source == "conversation":
                unrelated = [told(box, prompt, chance.choice(changed)) for prompt in prompts]
                report_silence("real prompts and files, with the tasks' past", unrelated)
    for each in results if shows else ():
        print(f"\n=== {each.task['id']}: {each.task['decision']}\n{each.text}")
    reached = sum(each.has_reached for each in results)
    quoted = sum(each.has_the_rule for each in results)
    amended = [each for each in results if len(each.sources) > 1]
    print(f"Of {len(results)} decisions, {reached} reach the agent, {quoted} with the rule")
    print(f"Of {len(amended)} amendments, {sum(each.has_reached for each in amended)} reach it")


if __name__ == "__main__":
    measure(Path(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__)), "--show" in sys.argv)
