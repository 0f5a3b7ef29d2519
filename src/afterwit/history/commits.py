"""Reading a repository's commit messages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from afterwit.history.record import Message, Record, Source, Speaker
from afterwit.screen.masking import mask
from afterwit.system.git import Git

MAX_COMMITS = 10_000
_MAX_MESSAGE = 8000
_EARLIEST = 2 * 86_400.0
_MAX_FILES = 100
_COMMITS_AT_ONCE = 500
# Only what the user has checked out or has a branch of: anyone can put a commit on a remote.
# The commits of the checkpoints' mode `branch` repeat what history has from their sessions.
_WANTED = ("--no-merges", "--invert-grep", "--grep=^agent checkpoint: ")
_TIPS = ("--ignore-missing", "HEAD", "--branches", "--")
_LOG = (
    *("log", "--no-walk=unsorted", "--stdin", "--root", "--name-only", "--no-renames"),
    *("-z", "--format=%x00%x00%H %at%n%B"),
)
# A partial clone would fetch what it lacks.
_OFFLINE = ("-c", "protocol.allow=never")


def tips(git: Git) -> str:
    """Return a text that changes whenever `hashes` may."""
    return git.text("rev-list", "--no-walk=unsorted", *_TIPS)


def hashes(git: Git) -> list[str]:
    """Return the commits that history should have, newest first."""
    return git.text("rev-list", f"--max-count={MAX_COMMITS}", *_WANTED, *_TIPS).split()


def read(git: Git, wanted: Sequence[str]) -> Iterator[Record]:
    """Yield the records of these commits."""
    now = datetime.now().timestamp()
    for start in range(0, len(wanted), _COMMITS_AT_ONCE):
        names = "\n".join(wanted[start : start + _COMMITS_AT_ONCE])
        output = git.run(*_OFFLINE, *_LOG, stdin=names.encode()).decode(errors="replace")
        for commit in filter(None, output.split("\0\0")):
            header, *paths = commit.strip("\0").split("\0")
            first_line, _, message = header.partition("\n")
            name, _, author_time = first_line.partition(" ")
            # An author chooses the date, and Windows knows none near 1970.
            time = min(max(float(author_time or 0), _EARLIEST), now)
            files = [path.removeprefix("\n") for path in paths[:_MAX_FILES]]
            source = Source(name, time, time, files=files)
            record = Record(source, [Message(1, Speaker.AUTHOR, message.strip(), time)])
            yield record.with_texts(lambda text: mask(text)[:_MAX_MESSAGE])
