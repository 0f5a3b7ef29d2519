"""The one way in which the drive is written: lock, commit hand edits, replace the files, commit."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from afterwit.memory.storage import fast_forward, leaks, sources
from afterwit.notes.document import Document, check_size
from afterwit.notes.folder import entry_point
from afterwit.notes.note import is_notes_name
from afterwit.system import files
from afterwit.system.errors import (
    AfterwitError,
    BadDrive,
    BadFile,
    Busy,
    ConcurrentWrite,
    GitFailed,
)
from afterwit.system.git import Git, TreeEntry, operation_under_way
from afterwit.system.locking import LOCK_TIMEOUT, locked

_SECONDS_UNTIL_STALE = 3.0
_SLOWEST_ADD = 60.0


@contextmanager
def change(root: Path, timeout: float = LOCK_TIMEOUT) -> Iterator[Change]:
    """Lock the drive, making it if need be. Nothing is written until `Change.commit`."""
    sources.check_drive(root)
    if not (root / ".git").is_dir():
        if root.exists() and entry_point(root).exists():
            raise BadDrive(
                f"{root} is not a git repository of its own. Run `git init` there, or name another drive."
            )
        Git(Path(root.anchor)).run("--version")  # Without git, leave no half-made drive behind.
    work = files.private_folder(root) / sources.WORK_FOLDER
    work.mkdir(parents=True, exist_ok=True)
    with locked(work / "lock", timeout) as lock:
        yield Change(root, Git(root, lock=lock))


class Edits:
    """New versions of the drive's files, in memory. It takes no lock, so long work can be done on it first."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_new = False
        self.removed: set[str] = set()
        self._found: dict[str, Document] = {}
        self._edited: dict[str, Document] = {}
        self._has_no_new_secret = False

    def read(self, file: str) -> Document:
        if file not in self._found:
            if (self.root / file).resolve() != self.root / file:
                raise BadDrive(
                    f"{self.root / file} is behind a link, and afterwit writes through none. Replace the link."
                )
            self._found[file] = Document.load(self.root / file)
        return self._edited.get(file) or self._found[file]

    def write(self, file: str, document: Document) -> None:
        self.read(file)
        check_size(document.name, len(document.text.encode()))
        self._edited[file] = document
        self._has_no_new_secret = False

    def remove(self, file: str) -> None:
        self.write(file, Document(str(self.root / file), ""))
        self.removed.add(file)

    @property
    def written(self) -> list[str]:
        return [*self._edited]

    def refuse_new_secrets(self) -> None:
        for file, edited in self._edited.items() if not self._has_no_new_secret else ():
            leaks.refuse_new_secrets(edited, self._found[file], self._found[file])
        self._has_no_new_secret = True


class Change(Edits):
    """Edits under the drive's lock, which can be committed."""

    def __init__(self, root: Path, git: Git) -> None:
        super().__init__(root)
        self.git = git
        self._work = root / sources.WORK_FOLDER
        self._journal = (
            self._work / "writing"
        )  # Lists the files of a write for as long as that write is under way.
        self._interrupted = self._recover()
        fast_forward.finish(git)
        self._head = git.head()
        self.is_new = not self._head and not entry_point(root).exists()

    def adopt(self, prepared: Edits) -> bool:
        """Take over edits that were made without the lock, unless a file has since changed but for new last bullets."""
        rebased = {}
        for file, edited in prepared._edited.items():
            then = prepared._found[file].text
            now = self.read(file).text
            added = now[len(then) :]
            is_appended = (
                then.endswith("\n") and edited.text.endswith("\n") and added.startswith("- ")
            )
            if not now.startswith(then) or (added and not is_appended):
                return False
            rebased[file] = Document(edited.name, edited.text + added)
        self._edited = rebased
        self.removed = prepared.removed
        self._has_no_new_secret = prepared._has_no_new_secret
        return True

    def commit_hand_edits(self) -> None:
        """Of every text file, but for what editors and other programs leave lying about."""
        for file in self.git.uncommitted():
            path = self.root / file
            if not (path.is_symlink() or path.is_dir() or file.endswith("~") or "/." in f"/{file}"):
                with suppress(BadFile) if not is_notes_name(file) else nullcontext():
                    self.write(file, self.read(file)) if path.exists() else self.remove(file)
        self.commit("Edit by hand")

    def commit_whole(self, message: str) -> str:
        """For an edit of many files, which a crash must not leave half done. Returns the revision."""
        edits = {
            file: each for file, each in self._edited.items() if each.text != self._found[file].text
        }
        self.refuse_new_secrets()
        for file in edits:
            self._require_as_found(file)
        removed, self.removed = self.removed, set()
        unsaved = self.git.uncommitted(ignored_too=True)
        self._edited = {
            file: self._found[file] for file in edits if self._found[file].text and file in unsaved
        }
        self.commit("Edit by hand")
        self.removed = removed
        tip = self._commit(
            self.git.with_identity(), self.git.head(), edits, message, even_if_empty=True
        )
        self.advance(tip)
        return tip

    def advance(self, commit: str) -> None:
        fast_forward.advance(self.git, self.git.head(), commit)

    def commit(self, message: str) -> None:
        """The commits are made first, out of sight, so that a refusal or a full disk changes nothing."""
        for file in self._interrupted:
            with suppress(AfterwitError):
                if (document := self.read(file)).text and not leaks.has_secret(document):
                    self.write(file, document)
        if not self._edited:
            return
        staged, hand_edits = self._hand_edits()
        self._begin(list(self._edited))
        git = self.git.with_identity()
        tip = self._commit(git, self._head, staged, "Edit by hand")
        tip = self._commit(git, tip, hand_edits, "Edit by hand")
        changed = {
            file: document
            for file, document in self._edited.items()
            if document.text != self._found[file].text
        }
        tip = self._commit(git, tip, changed, message)
        with self._replaced(changed):
            if tip:
                self._move_head(tip)
        # The write stands now. If this fails the journal stays, and the next write does it again.
        with suppress(AfterwitError):
            self.git.run("--literal-pathspecs", "reset", "--quiet", "--", *self._edited)
            self._journal.unlink()
            self.git._replace(lock=None).run("gc", "--auto", "--quiet")

    def _move_head(self, tip: str) -> None:
        """Only from where it was when this change began."""
        try:
            self.git.run("update-ref", "-m", "afterwit", "HEAD", tip, self._head)
        except GitFailed:
            if self.git.head() != self._head:
                raise ConcurrentWrite(
                    f"Another program has just committed in {self.root}. Try again."
                ) from None
            raise

    def _hand_edits(self) -> tuple[dict[str, Document], dict[str, Document]]:
        """The files as staged and as found, where git has no commit of that. Refuses to commit a secret."""
        staged, edits = {}, {}
        with self.git.blobs() as blob:
            for file, edited in self._edited.items():
                found = self._found[file]
                committed = Document(file, blob(f"HEAD:{file}").decode(errors="replace"))
                leaks.refuse_new_secrets(edited, found, committed)
                if found.text and not committed.text:
                    self._refuse_ignored(file)
                in_index = Document(file, blob(f":0:{file}").decode(errors="replace"))
                if (
                    in_index.text not in ("", committed.text, found.text)
                    and file not in self._interrupted
                ):
                    staged[file] = leaks.with_new_secrets_masked(in_index, committed)
                if found.text != committed.text or (found.text and file in staged):
                    edits[file] = leaks.with_new_secrets_masked(found, committed)
        return staged, edits

    def _refuse_ignored(self, file: str) -> None:
        if self.git.text_or_empty(
            "-c", f"core.excludesFile={os.devnull}", "check-ignore", "--", f"./{file}"
        ):
            raise BadDrive(
                f"{self.root / file} is ignored by git, so afterwit will not commit it. Edit it by hand."
            )

    def _commit(
        self,
        git: Git,
        parent: str,
        documents: dict[str, Document],
        message: str,
        *,
        even_if_empty: bool = False,
    ) -> str:
        """Through an index of our own, so that what the user has staged is neither committed nor lost."""
        if not (documents or even_if_empty):
            return parent
        entries = {file: self._tree_entry(file, document) for file, document in documents.items()}
        return git.commit_tree(git.build_tree(parent, entries, self._work), [parent], message)

    def _tree_entry(self, file: str, document: Document) -> TreeEntry | None:
        """Store a document as a blob. Returns None for a file that is being removed."""
        if file in self.removed and not document.text:
            return None
        data = document.text.encode()
        blob = self.git.text("hash-object", "-w", "--stdin", f"--path={file}", stdin=data)
        is_executable = os.name == "posix" and os.access(self.root / file, os.X_OK)
        return TreeEntry("100755" if is_executable and not is_notes_name(file) else "100644", blob)

    def _require_as_found(self, file: str) -> None:
        if Document.load(self.root / file).text != self._found[file].text:
            raise ConcurrentWrite(
                f"{self.root / file} was saved by another program just now. Try again."
            )

    @contextmanager
    def _replaced(self, documents: dict[str, Document]) -> Iterator[None]:
        """Those that grow come first, so that a crash leaves a moved entry twice and not nowhere."""
        done = []
        try:
            for file, document in sorted(
                documents.items(), key=lambda each: len(each[1].text) < self._size(each[0])
            ):
                self._require_as_found(file)
                if file in self.removed:
                    (self.root / file).unlink()
                else:
                    files.replace(
                        self.root / file, document.text.encode(), scratch=self._work / "next"
                    )
                done.append(file)
            yield
        except Exception:
            for file in done:
                if text := self._found[file].text:
                    files.replace(self.root / file, text.encode(), scratch=self._work / "next")
                else:
                    (self.root / file).unlink()
            raise

    def _size(self, file: str) -> int:
        return len(self._found[file].text)

    def _begin(self, touched: list[str]) -> None:
        files.replace(self._journal, json.dumps(touched).encode(), scratch=self._work / "next")

    def _recover(self) -> list[str]:
        """Clear up after a writer that was killed. Returns the files that it may have left uncommitted."""
        git_dir = self.root / ".git"
        interrupted: list[str] = (
            json.loads(self._journal.read_bytes()) if self._journal.exists() else []
        )
        (self._work / "index.lock").unlink(missing_ok=True)
        for lock in [
            *(git_dir / f"{name}.lock" for name in ("index", "HEAD", "config")),
            *git_dir.glob("refs/heads/**/*.lock"),
        ]:
            self._outlast(lock)
        if not (git_dir / "HEAD").exists() or not (git_dir / "objects").exists():
            self.git.run("-c", "init.defaultBranch=main", "init", "--quiet", "--template=")
        if operation := operation_under_way(git_dir):
            raise Busy(
                f"A {operation} is under way in {self.root}. Finish or abort it, then try again."
            )
        if not self.git.branch():
            raise BadDrive(
                f"{self.root} is on no branch, where a commit would be lost. Run `git switch -` there."
            )
        return interrupted

    def _outlast(self, lock: Path) -> None:
        """Wait for a lock of git's own, and remove it if its holder is dead.

        Git does not say who holds one, but only the index's is kept for long: full while `git commit` has its editor
        open, and empty while a slow `git add` runs. We can write without it, and bring the index up to date next time.
        """
        deadline = time.monotonic() + _SECONDS_UNTIL_STALE
        with suppress(FileNotFoundError):
            while (
                time.time() - (status := lock.stat()).st_mtime < _SECONDS_UNTIL_STALE
                and time.monotonic() < deadline
            ):
                time.sleep(0.02)
            is_ours = (
                self._journal.exists() and 0 <= status.st_mtime - self._journal.stat().st_mtime < 60
            )
            if not is_ours and lock.name == "index.lock":
                if status.st_size >= len(b"DIRC") + 28:
                    raise Busy(
                        f"Git is at work in {self.root}. Let it finish; if it is not, delete {lock}."
                    )
                if time.time() - status.st_mtime < _SLOWEST_ADD:
                    return
            lock.unlink()
