"""The history index gives the answers that git gives, and spares the reading of most of it."""

import random
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest
from sandbox import Sandbox, append, tree, write

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import USER
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import Record
from afterwit.memory.service import Memory
from afterwit.notes.document import Document
from afterwit.system.errors import AfterwitError, Busy
from afterwit.system.git import Git
from afterwit.system.locking import locked

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
HEADS = {
    "global.md": "",
    "ours.md": "---\nworkspace: example.com/shop\n---\n",
    "theirs.md": "---\nworkspace: example.com/other\n---\n",
}


def index_folder(box):
    return box.cache.parent / "history"


def index_file(box):
    (only,) = index_folder(box).glob("*.db")
    return only


def commit(aw, message="By hand"):
    aw.git(aw.drive, "add", "-A")
    aw.git(aw.drive, "commit", "-q", "--allow-empty", "-m", message)


@pytest.fixture
def memory(aw, monkeypatch):
    monkeypatch.setenv("HOME", str(aw.home))
    monkeypatch.setenv("USERPROFILE", str(aw.home))
    aw.git(aw.project, "remote", "add", "origin", "https://example.com/shop.git")
    return Memory(Settings.load(), Workspace.find(aw.project), USER)


class RandomHistory:
    """Writes, hand edits, merges and rewrites, in any order."""

    def __init__(self, aw, memory, seed):
        self.aw = aw
        self.memory = memory
        self.chance = random.Random(seed)
        aw.keep_by_hand({name: head + "- First\n" for name, head in HEADS.items()})

    def step(self):
        steps = [self.write] * 3 + [self.edit] * 3 + [self.merge, self.go_back, self.amend]
        self.chance.choice(steps)()

    def text(self):
        return f"The {self.chance.choice(['cart', 'till', 'shelf', 'door', 'van'])} is blue"

    def write(self):
        active = self.memory.entries(everywhere=True)
        gone = self.memory.entries(Status.RETRACTED, everywhere=True)
        choices = [(self.memory.retain, Draft(self.text()))]
        choices += [(self.memory.retract, entry.id) for entry in active[:2]]
        choices += [(self.memory.restore, entry.id) for entry in gone[:2]]
        operation, argument = self.chance.choice(choices)
        with suppress(AfterwitError):
            operation(argument)

    def edit(self):
        for name in self.chance.sample(sorted(HEADS), 2):
            lines = Document.load(self.aw.drive / name).blocks
            if lines and self.chance.random() < 0.5:
                lines.pop(self.chance.randrange(len(lines)))
            metadata = self.chance.choice(["", "", "", " [profile: work]"])
            lines.insert(self.chance.randint(0, len(lines)), f"- {self.text()}{metadata}\n")
            write(self.aw.drive / name, HEADS[name] + "".join(lines))
        commit(self.aw)

    def merge(self):
        self.aw.git(self.aw.drive, "checkout", "-q", "-B", "side")
        self.edit()
        self.aw.git(self.aw.drive, "checkout", "-q", "-")
        self.edit()
        self.aw.git(self.aw.drive, "merge", "-q", "-s", "ours", "-m", "Merge", "side")

    def go_back(self):
        self.aw.git(self.aw.drive, "reset", "-q", "--hard", "HEAD~2", check=False)

    def amend(self):
        append(self.aw.drive / "global.md", f"- {self.text()}\n")
        self.aw.git(self.aw.drive, "commit", "-q", "--amend", "-a", "--no-edit")
        self.aw.git(self.aw.drive, "reflog", "expire", "--expire=now", "--all")
        self.aw.git(self.aw.drive, "prune")


def changes_by_git(drive):
    """Return the revision, id and direction of each change, from every version of every file."""
    git = Git(drive)
    changes = []
    listing = git.text("rev-list", "--no-merges", "--date-order", "--parents", "HEAD")
    with git.blobs() as read:
        for revision, *parents in map(str.split, listing.splitlines()):
            parent = "".join(parents)
            added = set()
            removed = set()
            for file in git.changes(parent, revision):
                if file.path.endswith(".md"):
                    old, new = (ids_in(read(blob)) for blob in (file.old_blob, file.new_blob))
                    added |= new - old
                    removed |= old - new
            changes += [(revision, entry_id, False) for entry_id in added]
            changes += [(revision, entry_id, True) for entry_id in removed - added]
    return changes


def ids_in(data):
    document = Document("", data.decode())
    return {note.id_in(document.workspace) for note in document.notes() if not note.profile}


def keys(events):
    return [(event.revision, event.entry.id, event.is_removal) for event in events]


@pytest.mark.parametrize("seed", range(3))
def test_the_answers_are_those_of_git_whatever_happens_to_the_history(aw, memory, seed):
    history = RandomHistory(aw, memory, seed)
    for _ in range(12):
        history.step()
        expected = changes_by_git(aw.drive)
        # A page first, so that the other answers meet an index that is partly filled.
        page = memory.log(limit=2)
        retracted_page = memory.entries(Status.RETRACTED, limit=2)
        standing = {entry.id for entry in memory.entries(everywhere=True)}
        findable = standing.union(entry_id for _, entry_id, is_removal in expected if is_removal)
        one = history.chance.choice(sorted(findable))
        assert keys(memory.log(one)) == [change for change in expected if change[1] == one]

        events = memory.log(everywhere=True)
        assert Counter(keys(events)) == Counter(expected)
        assert [event.revision for event in events] == [revision for revision, *_ in expected]
        here = [event for event in events if "other" not in event.entry.location.scope.workspace]
        assert keys(memory.log()) == keys(here)
        assert keys(page) == keys(here)[:2]

        removed = dict.fromkeys(event.entry.id for event in here if event.is_removal)
        gone = [entry_id for entry_id in removed if entry_id not in standing]
        assert [entry.id for entry in memory.entries(Status.RETRACTED)] == gone
        assert [entry.id for entry in retracted_page] == gone[:2]
    assert memory.notices == []


@pytest.fixture
def long_history(aw):
    """300 commits by hand. Each replaces one line, and the newest 200 are another project's."""
    aw.keep_by_hand({})
    branch = aw.git(aw.drive, "symbolic-ref", "HEAD").strip()
    stream = f"reset {branch}\nfrom {aw.git(aw.drive, 'rev-parse', 'HEAD')}\n"
    for number in range(300):
        name = "global.md" if number < 100 else "theirs.md"
        text = f"{HEADS[name]}- The price is {number}\n"
        stream += f"commit {branch}\ncommitter A <a@example.com> {2 * 10**9 + number} +0000\n"
        stream += f"data 5\nEdit\nM 100644 inline {name}\ndata {len(text)}\n{text}\n"
    Git(aw.drive).run("fast-import", "--quiet", stdin=stream.encode())
    aw.git(aw.drive, "reset", "-q", "--hard")


@pytest.fixture
def reads(aw, monkeypatch):
    """For each version of a file that this process reads from git, whether a writer must wait."""
    were_locked = []
    blobs = Git.blobs

    def is_locked():
        with suppress(Busy), locked(aw.state.with_name("memory.lock"), timeout=0):
            return False
        return True

    @contextmanager
    def watched(git):
        with blobs(git) as read:
            yield lambda name: were_locked.append(is_locked()) or read(name)

    monkeypatch.setattr(Git, "blobs", watched)
    return were_locked


def test_a_page_opens_few_files_even_without_an_index(memory, long_history, reads):
    assert len(memory.log(limit=6, everywhere=True)) == 6
    assert len(memory.entries(Status.RETRACTED, limit=3, everywhere=True)) == 3
    assert len(reads) < 15


def test_what_was_read_once_is_passed_over_after_new_commits_and_merges(
    aw, memory, long_history, reads
):
    oldest = memory.entries(Status.RETRACTED)[-1]
    memory.log()
    aw.git(aw.drive, "checkout", "-q", "-b", "side", "HEAD~1")
    commit(aw)
    aw.git(aw.drive, "checkout", "-q", "-")
    aw.git(aw.drive, "merge", "-q", "-m", "Merge", "side")
    reads.clear()
    assert memory.log(limit=1)[0].entry.note.content == "The price is 99"
    assert memory.restore(oldest.id).entry.note.content == "The price is 0"
    assert [event.is_removal for event in memory.log(oldest.id)] == [False, True, False]
    assert len(reads) < 30


@pytest.mark.parametrize("door", ["import", "extract"])
def test_no_writer_waits_while_the_past_is_looked_through(memory, long_history, reads, door):
    drafts = [Draft("the price is 5."), Draft("The price is 150")]
    if door == "import":
        records = [Record("A line", draft) for draft in drafts]
        counts = memory.import_records(records, dry_run=True)
        assert counts.known == 2
    else:  # What another project has retracted is still a lesson here.
        lessons = memory.propose(drafts, 5, approving=False, dry_run=True)
        assert [lesson.note.content for lesson in lessons] == ["The price is 150"]
    assert reads.count(True) < 15 < reads.count(False)


def test_a_quarantined_text_stays_hidden_in_history_until_it_is_released(aw):
    entry = aw("retain", "The codename is zanzibarq")
    aw("quarantine", entry["id"])
    state = aw.state.read_bytes()
    aw.state.unlink()  # As on another machine, which has only the commits.
    for _ in range(2):
        assert "zanzibarq" not in aw.run("log", agent=True).stdout
    write(aw.state, state)
    aw("release", entry["id"])
    assert "zanzibarq" in aw.run("log", agent=True).stdout


def test_the_index_has_no_text_and_no_name(aw):
    lines = f"- CI has {TOKEN}\n- The codename is zanzibarq [tags: quokka]\n"
    aw.keep_by_hand({f"{TOKEN}.md": f"---\nworkspace: example.com/wombat\n---\n{lines}"})
    (aw.drive / f"{TOKEN}.md").unlink()
    commit(aw, f"Tidy\n\nAfterwit-Action: {TOKEN}\nAfterwit-Entry: {TOKEN}")
    assert len(aw("log", "--all-workspaces")) == 4
    stored = index_file(aw).read_bytes()
    assert not any(word.encode() in stored for word in (TOKEN, "zanzibarq", "quokka", "wombat"))
    assert index_folder(aw).stat().st_mode & 0o077 == 0


def test_a_purge_clears_the_index_on_every_machine(aw, tmp_path):
    entry = aw("retain", "The vault opens to mango7-otter4", "--global")
    aw.git(aw.root, "init", "-q", "--bare", "memory.git")
    aw("drive", "remote", aw.root / "memory.git")
    aw("sync")
    other = Sandbox(tmp_path)
    other("drive", "clone", aw.root / "memory.git")
    for box in (aw, other):
        box("log")
        assert entry["id"].encode() in index_file(box).read_bytes()
    aw("purge", entry["id"], "--yes")
    aw.git(aw.drive, "push", "-q", "--force", "origin", "HEAD")
    other("sync")
    for box in (aw, other):
        assert tree(index_folder(box)) == {}
        assert "mango7" not in box.run("log").stdout


def garbage(path):
    path.write_bytes(b"not a database" * 500)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:4200])


def a_folder(path):
    path.unlink()
    path.mkdir()


def by_sql(statement):
    def damage(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(statement)

    return damage


def test_a_damaged_index_changes_no_answer(aw, memory, long_history):
    def answers():
        return keys(memory.log(limit=9)), memory.entries(Status.RETRACTED, limit=9)

    expected = answers()
    whole = index_file(aw).read_bytes()
    statements = (
        "PRAGMA user_version = 999",
        "DROP TABLE changes",
        "DELETE FROM listing",
        "UPDATE listing SET revisions = substr(revisions, 5000)",
    )
    for damage in (garbage, cut_short, *map(by_sql, statements), a_folder):
        write(index_file(aw), whole)
        damage(index_file(aw))
        assert answers() == expected
        memory.notices.clear()
        assert (answers(), memory.notices) == (expected, [])


def test_a_shallow_clone_that_is_deepened_shows_its_past(aw, memory, long_history):
    source = shutil.move(aw.drive, aw.root / "source")
    aw.git(aw.root, "clone", "-q", "--depth=2", source.as_uri(), aw.drive)
    assert memory.entries(Status.RETRACTED) == []
    aw.git(aw.drive, "fetch", "-q", "--unshallow")
    assert len(memory.entries(Status.RETRACTED)) == 99


def test_readers_and_a_writer_fill_one_index_together(aw, long_history):
    commands = [("list", "--status", "retracted")] * 3 + [("retain", "The till is blue")]
    with ThreadPoolExecutor(len(commands)) as pool:
        done = list(pool.map(lambda command: aw.run(*command, "--json"), commands))
    assert [(each.returncode, each.stderr) for each in done] == [(0, "")] * 4
    assert [each.stdout.count("The price is") for each in done[:3]] == [99] * 3
    assert len(aw("log", "--all-workspaces")) == len(changes_by_git(aw.drive))
