import os
import random
import shutil

import pytest
from sandbox import write

from afterwit.code import listing, preparing
from afterwit.code.service import CodeIndex
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace


@pytest.fixture
def code_in(aw, monkeypatch):
    monkeypatch.setenv("AFTERWIT_HOME", str(aw.home / ".afterwit"))
    return lambda root: CodeIndex(Settings.load(), Workspace(root))


def test_only_what_changed_is_read_again(anywhere, put):
    first, *_ = put({"a.py": "a\n", "b.py": "b\n", "c.py": "c\n", "d.bin": b"\0"})
    assert anywhere("index") == {"files": 3, "read": 3, "removed": 0}
    assert anywhere("index") == {"files": 3, "read": 0, "removed": 0}
    first.unlink()
    put({"b.py": "changed\n"})
    assert anywhere("index") == {"files": 2, "read": 1, "removed": 1}


def test_a_search_sees_new_deleted_and_newly_ignored_files(aw, put, found):
    first, _ = put({"a.py": "needle\n", "b.py": "needle\n"})
    aw.git(aw.project, "add", "-A")
    assert found("needle") == ["a.py", "b.py"]
    first.unlink()
    put({".gitignore": "b.py\n", "new/c.py": "needle\n"})
    assert found("needle") == ["new/c.py"]


def test_an_edit_that_keeps_size_and_mtime_is_seen(aw, put, code_in, monkeypatch):
    # Or the file would be read again just for being new.
    monkeypatch.setattr(preparing, "_CLOCK_TICK", -1)
    (file,) = put({"a.py": "apple\n"})
    code, before = code_in(aw.project), file.stat()
    code.index()
    write(file, "melon\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [hit.snippet for hit in code.search("melon")] == ["melon"]


def test_no_stale_line_is_served_where_the_system_hides_an_edit(aw, put, code_in, monkeypatch):
    monkeypatch.setattr(preparing, "_CLOCK_TICK", -1)
    monkeypatch.setattr(listing, "_signatures", lambda _, paths: [1] * len(paths))
    put({"a.py": "apple\n", "b.py": "apple\n"})
    code = code_in(aw.project)
    code.index()
    put({"a.py": "melon\n", "b.py": "\napple"})
    assert [hit[:3] for hit in code.search("apple")] == [("b.py", 2, "apple")]


@pytest.mark.parametrize("seed", range(4))
def test_an_index_kept_up_to_date_answers_like_a_fresh_one(aw, code_in, seed):
    chance = random.Random(seed)
    words = [stem + end for stem in ("cart", "tax", "user") for end in ("", "Id", "_sum", "s")]
    names = [
        f"{folder}{stem}"
        for folder in ("", "a/", "tests/")
        for stem in ("cart.py", "tax.md", "x.js", "y.py")
    ]
    root = aw.folder("edited")
    for round_ in range(6):
        for _ in range(6):
            path, other = (root / name for name in chance.sample(names, 2))
            lines = (
                f"def {' '.join(chance.choices(words, k=3))}\n" for _ in range(chance.randrange(9))
            )
            match chance.choice(["write"] * 4 + ["delete", "move", "binary", "ignore"]):
                case "write":
                    write(path, "".join(lines))
                case "delete":
                    path.unlink(missing_ok=True)
                case "move" if path.exists():
                    path.replace(write(other, ""))
                case "binary":
                    write(path, b"cart\0")
                case "ignore":
                    write(root / ".gitignore", path.name)
        copy = shutil.copytree(
            root, aw.root / f"fresh{round_}", ignore=shutil.ignore_patterns(".agent")
        )
        kept, fresh = code_in(root), code_in(copy)
        assert kept.index().files == fresh.index().files
        for query in ("cart", "user id", " ".join(chance.sample(words, 3))):
            assert kept.search(query, 20) == fresh.search(query, 20)
        assert not kept.notices
