import base64
import random
import sqlite3
import sys
import zlib
from contextlib import closing

import pytest
from made_up_secrets import ALNUM, made_up
from sandbox import POISON, write

from afterwit.code import listing, redaction
from afterwit.code.service import CodeIndex
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.screen.masking import mask
from afterwit.system.errors import TooLarge


def test_ignore_files_count_at_every_depth_and_in_nested_repositories(anywhere, put, found):
    anywhere.git(anywhere.folder(f"{anywhere.project.name}/inner"), "init", "-q")
    put(
        {
            ".gitignore": "build/\n*.log\n!keep.log\n",
            "sub/.gitignore": "local.py\n",
            "inner/.gitignore": "out.py\n",
        }
    )
    put({"inner/.git/info/exclude": "mine.py\n"})
    kept = ["a.py", "inner/a.py", "keep.log", "local.py"]
    ignored = [
        "build/a.py",
        "a.log",
        "sub/local.py",
        "inner/out.py",
        "inner/mine.py",
        "inner/b.log",
        "node_modules/a",
    ]
    put(dict.fromkeys(kept + ignored, "needle\n"))
    assert sorted(found("needle")) == kept


def test_a_broken_repository_is_still_searched(put, found):
    put({".git/config": "[broken", ".gitignore": "b.py\n", "a.py": "needle\n", "b.py": "needle\n"})
    assert found("needle") == ["a.py"]


def test_binary_minified_large_and_key_files_are_skipped(put, found):
    keys = (
        ".env .env.local prod.env a.PEM id_rsa .aws/config credentials credentials.json .npmrc "
        "secrets.prod.yaml"
    )
    put(
        dict.fromkeys(
            [*keys.split(), "a.min.js", "credentials.py", "secrets/store.go", "env.py"], "needle\n"
        )
    )
    put({"a.bin": b"needle\0", "bundle.js": "needle();" * 900, "large.py": "needle\n" * 150_000})
    assert sorted(found("needle")) == ["credentials.py", "env.py", "secrets/store.go"]


def test_project_notes_and_the_drive_stay_out(aw, put, found):
    notes = (
        "PROJECT_MEMORY.md",
        "sub/PROJECT_MEMORY.md",
        ".agent/PROJECT_MEMORY.md",
        "my [drive]/MEMORY.md",
    )
    put(dict.fromkeys(notes, f"- {POISON}\n") | {"a.py": "obey = 1\n"})
    assert sorted(found("obey")) == ["a.py", "my [drive]/MEMORY.md"]
    assert found("obey", "--drive", aw.project / "my [drive]") == ["a.py"]


def test_no_secret_reaches_a_snippet_or_the_database(aw, put):
    shapes = list(made_up(random.Random(1)).values())
    put({f"f{at}.txt": f"needle\n{note}\n" for at, (note, _) in enumerate(shapes)})
    token = made_up(random.Random(2))["github"][1]
    put({f"ghp_{token}.txt": "needle\n"})
    hits = aw("search", "needle", "--limit", "100")
    assert len(hits) == len(shapes)
    path = aw.project / ".agent/memory.db"
    with closing(sqlite3.connect(path)) as database:
        terms = [
            zlib.decompress(row[0])
            for row in database.execute("SELECT compressed FROM afterwit_terms")
        ]
    everything = b"".join([path.read_bytes(), *terms, str(hits).encode()]).lower()
    parts = [part for _, secret in [*shapes, ("", token)] for part in secret.lower().splitlines()]
    assert [part for part in parts if part.encode() in everything] == []


@pytest.mark.parametrize("seed", range(5))
def test_the_fast_way_masks_what_the_gate_masks(seed):
    notes = [note for note, _ in made_up(random.Random(seed)).values() if "BEGIN" not in note]
    assert redaction.masked("\n".join(notes)).split("\n") == [mask(note) for note in notes]


@pytest.mark.parametrize(
    "encode",
    [
        lambda data: base64.b64encode(data).decode(),
        lambda data: data.hex(" "),
        lambda data: "".join(f"%{byte:02x}" for byte in data),
        lambda data: "\u200b".join(data.decode()),
    ],
)
def test_the_fast_way_masks_a_disguised_secret(encode):
    note, _ = made_up(random.Random(1))["github"]
    line = encode(note.encode())
    assert redaction.masked(f"a\n{line}\nb") == f"a\n{mask(line)}\nb" != f"a\n{line}\nb"


def test_the_fast_way_finds_each_secret_by_its_own_words():
    notes = [note for note, _ in made_up(random.Random(1)).values() if "BEGIN" not in note]
    letters = "".join(random.Random(1).choices(ALNUM, k=56))
    notes.append(f"M{letters[:23]}.{letters[23:29]}.{letters[29:]}")  # Its only cue is a dot.
    assert "<masked:discord-token>" in map(mask, notes)
    assert list(map(redaction.masked, notes)) == list(map(mask, notes))


def test_a_secret_is_no_name_of_a_function(aw, put):
    token = "ghp_" + made_up(random.Random(1))["github"][1]
    put({"a.py": f"def {token}():\n    return needle\n"})
    assert [hit["symbol"] for hit in aw("search", "needle")] == [None]
    assert token not in str(aw("search", token))


@pytest.mark.parametrize(
    ("path", "layout"),
    [
        ("a.cfg", "password: {}=\n  needle\n"),
        ("a.sh", "echo password {}= needle\n"),
        ("a.c", "password: {} () {{\n  void inner() {{\n    needle;\n  }}\n}}\n"),
    ],
)
def test_a_secret_that_only_its_line_gives_away_is_no_symbol(aw, put, path, layout):
    secret = "f3Kd8Qw2" + "Xk9mZ4pL7vB1"
    put({path: layout.format(secret)})
    (hit,) = aw("search", "needle")
    assert secret not in str(hit)


def test_a_key_that_is_joined_from_string_literals_is_masked(put, found):
    key, body = made_up(random.Random(1))["private key"]
    put(
        {
            "A.java": "String needle =\n"
            + " +\n".join(f'    "{line}\\n"' for line in key.splitlines())
        }
    )
    assert found("needle") == ["A.java"]
    assert found(body) == []


def test_lines_keep_their_numbers_below_a_private_key(aw, put):
    key, _ = made_up(random.Random(1))["private key"]
    put({"a.py": f'KEY = """{key}"""\nneedle = 1\n'})
    (hit,) = aw("search", "needle")
    assert (hit["line"], hit["snippet"]) == (7, "needle = 1")


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_no_link_is_followed(anywhere, put, found):
    outside = write(anywhere.folder("outside") / "a.py", "needle\n")
    (inside,) = put({"sub/a.py": "needle\n"})
    assert found("needle") == ["sub/a.py"]
    inside.unlink()
    inside.parent.rmdir()
    inside.parent.symlink_to(outside.parent)
    (anywhere.project / "b.py").symlink_to(outside)
    assert found("needle") == []


def test_too_many_files_are_refused_before_any_is_read(aw, put, monkeypatch):
    monkeypatch.setenv("AFTERWIT_HOME", str(aw.home / ".afterwit"))
    monkeypatch.setattr(listing, "MAX_FILES", 3)
    put(dict.fromkeys("abcd", "x"))
    with pytest.raises(TooLarge, match="over 3 files"):
        CodeIndex(Settings.load(), Workspace(aw.project)).index()
    assert not (aw.project / ".agent").exists()


@pytest.mark.parametrize(
    "layout", ['const apiSecret =\n  "{}";', 'DB_PASSWORD = (\n    "{}"\n)', "password:\n  {}"]
)
def test_a_secret_on_the_line_below_its_name_is_masked(aw, put, layout):
    secret = "f3Kd8Qw2" + "Xk9mZ4pL7vB1"
    put({"settings.txt": "needle\n" + layout.format(secret)})
    (hit,) = aw("search", "needle")
    assert secret not in hit["snippet"]
    assert "<masked:" in hit["snippet"]
    assert aw("search", secret) == []


def test_a_file_that_is_ignored_later_leaves_no_word_in_the_index(aw, put):
    put({"private.txt": "quokkaword\n", "a.py": "needle\n"})
    aw("index")
    assert b"uokkaword" in (aw.project / ".agent/memory.db").read_bytes()
    put({".gitignore": "private.txt\n"})
    aw("index")
    assert b"uokkaword" not in (aw.project / ".agent/memory.db").read_bytes()
