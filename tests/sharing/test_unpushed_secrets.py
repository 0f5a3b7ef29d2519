"""The check before a push looks only at what each commit adds, and misses nothing by that."""

import pytest
from sandbox import write

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
START = "".join(f"- Note {number}\n" for number in range(30))
END = "".join(f"- Later note {number}\n" for number in range(30))


def commit(aw, middle, *arguments):
    write(aw.drive / "notes.md", START + middle + END)
    aw.git(aw.drive, "commit", "-qam", "Edit", *arguments)


@pytest.fixture
def remote(aw):
    aw.keep_by_hand({"notes.md": START + "- Staging database password:\n" + END})
    aw.git(aw.root, "init", "-q", "--bare", "memory.git")
    aw("drive", "remote", aw.root / "memory.git")
    return aw.root / "memory.git"


@pytest.mark.parametrize(
    "middle",
    [
        f"- CI has {TOKEN}\n",
        f"```\n- a\n- {TOKEN}\n- b\n```\n",
        "- Staging database password:\n  - Xk9vT2mQz81pLw\n",
    ],
    ids=["a bullet", "in a fence", "below an old line"],
)
def test_a_secret_that_came_and_went_in_the_middle_of_a_file_stops_the_push(aw, remote, middle):
    commit(aw, middle)
    commit(aw, "")
    assert "notes.md" in aw.refused("sync")["detail"]
    assert aw.git(remote, "for-each-ref") == ""


def test_a_secret_that_only_a_merge_has_stops_the_push(aw, remote):
    aw.git(aw.drive, "checkout", "-q", "-b", "side")
    commit(aw, "- One side\n")
    aw.git(aw.drive, "checkout", "-q", "-")
    commit(aw, "- The other\n")
    aw.git(aw.drive, "merge", "side", check=False)
    commit(aw, f"- CI has {TOKEN}\n")
    commit(aw, "")
    assert "notes.md" in aw.refused("sync")["detail"]


def test_a_secret_that_the_remote_has_in_that_file_stops_nothing_until_it_spreads(aw, remote):
    line = f"- CI has {TOKEN}\n"
    commit(aw, line)
    aw.git(aw.drive, "push", "-q", "origin", "HEAD")
    commit(aw, "")
    commit(aw, line)
    assert aw("sync")
    write(aw.drive / "copy.md", line)
    aw.git(aw.drive, "add", "copy.md")
    aw.git(aw.drive, "commit", "-qm", "Copy")
    assert "copy.md" in aw.refused("sync")["detail"]
