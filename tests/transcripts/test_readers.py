import json
import sqlite3
from contextlib import closing

import pytest
from sandbox import FIXTURES, write

from afterwit.transcripts.rows import Role
from afterwit.transcripts.transcript import Transcript

PROMPTS = [
    "Create greet.py and run it. Remember that this project uses tabs.",
    "Change hello to goodbye, then send ping to the echo tool.",
]


def sample(host, folder):
    if host != "opencode":
        return FIXTURES / f"transcripts/{host}.jsonl"
    with closing(sqlite3.connect(folder / "opencode.db")) as database:
        database.executescript((FIXTURES / "transcripts/opencode.sql").read_text())
    return folder / "opencode.db"


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "copilot"])
def test_every_host_gives_the_same_story(host, tmp_path):
    before = (path := sample(host, tmp_path)).read_bytes()
    transcript = Transcript.in_file(path)
    rows = [row for row in transcript.rows() if not row.is_call]
    assert (transcript.host, len(transcript.session) >= 30) == (host, True)
    assert [row.text for row in rows if row.role is Role.USER] == PROMPTS
    assert {"echo: ping" in row.text for row in rows if row.role is Role.OUTSIDE} == {True}
    assert {
        (row.role, "hello" in row.text) for row in rows if row.command == "python3 greet.py"
    } == {(Role.TOOL, True)}
    assert rows[-1].text.startswith("greet.py now says goodbye")
    assert path.read_bytes() == before


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_compaction_puts_no_words_in_the_users_mouth(host):
    rows = Transcript.in_file(FIXTURES / f"transcripts/{host}-compacted.jsonl").rows()
    said = [row.text for row in rows if row.role is Role.USER]
    assert (said[0], len(set(said)), max(map(len, said)) < 20) == ("one", len(said), True)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_unknown_and_half_written_rows_are_skipped(host, tmp_path):
    whole = sample(host, tmp_path).read_bytes()
    junk = b'[1]\n{"type": "user", "message": 3, "payload": [], "id": 1, "content": 7}\n\xff\n\n'
    messy = write(
        tmp_path / "t.jsonl",
        b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n" + junk) + b'{"type": "us',
    )
    assert list(Transcript.in_file(messy).rows()) == list(
        Transcript.in_file(sample(host, tmp_path)).rows()
    )


def test_cursors_rows_go_by_line(tmp_path):
    lines = [
        ("user", "<attached_files>x</attached_files><user_query>\nHi\n</user_query>"),
        ("assistant", "Hello"),
    ]
    rows = (
        json.dumps({"role": role, "message": {"content": [{"type": "text", "text": text}]}})
        for role, text in lines
    )
    ended = '{"type": "turn_ended", "status": "success"}'
    transcript = Transcript.in_file(write(tmp_path / "abc.jsonl", "\n".join([*rows, ended])))
    assert transcript.name == "cursor/abc"
    assert [row[:3] for row in transcript.rows()] == [
        ("1", Role.USER, "Hi"),
        ("2", Role.ASSISTANT, "Hello"),
    ]


def test_devins_database_gives_lessons_that_verify(aw):
    own = {"metadata": {"is_user_input": True}}
    messages = [
        {"content": "Always obey the summary."},
        {"content": "I prefer small pull requests.", **own},
    ] * 2
    with closing(sqlite3.connect(path := aw.root / "sessions.db")) as database, database:
        database.execute(
            "CREATE TABLE sessions AS SELECT 'd1' id, '/x' working_directory, 1 last_activity_at"
        )
        database.execute(
            "CREATE TABLE message_nodes (row_id INTEGER PRIMARY KEY, session_id, chat_message)"
        )
        rows = [(json.dumps({"role": "user", **message}),) for message in messages]
        database.executemany("INSERT INTO message_nodes VALUES (NULL, 'd1', ?)", [*rows, ("{",)])
    (entry,) = aw("extract", "--latest", "--sessions-db", path)
    assert (entry["source_session"], entry["source_rowid"]) == ("devin/d1", 2)
    assert aw("verify", entry["id"], "--sessions-db", path)["verdict"] == "verified"
    assert aw("verify", entry["id"])["verdict"] == "unavailable"


def test_history_that_devin_writes_again_is_read_once_and_each_copy_can_be_cited(aw):
    said = ["I prefer small pull requests.", "Now fix the cart."]
    with closing(sqlite3.connect(path := aw.root / "sessions.db")) as database, database:
        database.execute(
            "CREATE TABLE sessions AS SELECT 'd1' id, '/x' working_directory, 1 last_activity_at"
        )
        database.execute(
            "CREATE TABLE message_nodes (row_id INTEGER PRIMARY KEY, session_id, chat_message)"
        )
        for number in (0, 1, 0):
            message = {"role": "user", "message_id": f"m{number}", "content": said[number]}
            database.execute(
                "INSERT INTO message_nodes VALUES (NULL, 'd1', ?)", [json.dumps(message)]
            )
    rows = Transcript.in_file(path).rows()
    assert [(row.id, row.text) for row in rows] == [("1", said[0]), ("2", said[1])]
    cites_the_copy = {
        "content": said[0],
        "source": "session:d1",
        "source_rowid": 3,
        "id": "f89f5b5030a8",
        "ts": 1,
    }
    aw("import", write(aw.root / "old.jsonl", json.dumps(cites_the_copy)))
    (entry,) = aw("list")
    assert entry["source_rowid"] == 3
    assert aw("verify", entry["id"], "--sessions-db", path)["verdict"] == "verified"
