"""A generated home: a project with source files, its notes, and its past sessions."""

import json
import re
import time
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import peers
from bench import Machine
from made_up_notes import Writer, fill_drive

_TURNS_PER_SESSION = 5
_FILES_PER_FOLDER = 50


class Size(NamedTuple):
    notes: int
    sessions: int
    files: int


def fill(box: Machine, size: Size) -> Writer:
    """Fill and index a home, as it is after months of use. Return the writer of its texts."""
    writer = Writer()
    fill_notes(box, writer.notes(size.notes))
    _fill_project(box, writer, size.files)
    _fill_sessions(box, writer, size)
    peers.make_vectors(box, str(size.notes))
    return writer


def fill_notes(box: Machine, notes: list[str]) -> None:
    box.git("init", "-q")
    box.git("remote", "add", "origin", "https://example.com/acme/shop")
    drive = box.home / "agent-memory"
    fill_drive(drive, notes, "example.com/acme/shop")
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Fill the drive"]):
        box.git(*step, cwd=drive)


def source_file(box: Machine, number: int) -> Path:
    return box.project / "src" / f"part{number // _FILES_PER_FOLDER}" / f"module{number}.py"


def _fill_project(box: Machine, writer: Writer, count: int) -> None:
    for number in range(count):
        file = source_file(box, number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(_function(writer) for _ in range(4)))
    box.git("add", "-A")
    time.sleep(1.1)  # Git reads again, every time, a file that is no older than its index.
    box.git("-c", "gc.auto=0", "commit", "-qm", "Begin")


def _function(writer: Writer) -> str:
    verb, noun, argument, other = writer.words(4)
    return (
        f"def {verb}_{noun}({argument}):\n"
        f'    """{writer.note()}."""\n'
        f"    return {other}_{noun}({argument})\n\n\n"
    )


def _fill_sessions(box: Machine, writer: Writer, size: Size) -> None:
    """Write Claude Code's transcripts, an hour apart."""
    folder = box.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(box.project))
    folder.mkdir(parents=True)
    for number in range(size.sessions):
        session = str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))
        began = datetime.now(timezone.utc) - timedelta(hours=number + 1)
        shared = {"sessionId": session, "cwd": str(box.project), "timestamp": began.isoformat()}
        lines = []
        for turn in range(_TURNS_PER_SESSION):
            file = source_file(box, (number * _TURNS_PER_SESSION + turn) % size.files)
            for role, content in _turn(writer, file, f"call{turn}"):
                row = {"type": role, "uuid": f"{session}-{len(lines)}", **shared}
                lines.append(json.dumps({**row, "message": {"role": role, "content": content}}))
        (folder / f"{session}.jsonl").write_text("\n".join(lines) + "\n")


def _turn(writer: Writer, file: Path, call: str) -> list[tuple[str, object]]:
    edit = {"type": "tool_use", "id": call, "name": "Edit", "input": {"file_path": str(file)}}
    answer = ". ".join(writer.note() for _ in range(4))
    return [
        ("user", writer.question()),
        ("assistant", [edit]),
        ("user", [{"type": "tool_result", "tool_use_id": call, "content": "Edited."}]),
        ("assistant", [{"type": "text", "text": answer}]),
    ]
