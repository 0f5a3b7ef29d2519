"""The one way in which the drive is written.

A write takes the lock, commits any hand edits, replaces the files, and moves the branch.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.storage import fast_forward, git_locks, leaks, sources
from afterwit.notes.document import Document, check_size
from afterwit.notes.folder import entry_point, is_notes_name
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

_HAND_EDIT_MESSAGE = "Edit by hand"


@contextmanager
def change(root: Path, timeout: float = LOCK_TIMEOUT) -> Iterator[Change]:
    """Lock the drive, making it if need be. Nothing is written until `Change.commit`."""
    sources.check_drive(root)
    if not (root / ".git").is_dir():
        if root.exists() and entry_point(root).exists():
            raise BadDrive(
                f"{root} is not a git repository of its own. "
                "Run `git init` there, or name another drive."
            )
        Git(Path(root.anchor)).run("--version")  # Without git, leave no half-made drive behind.
    work_folder = files.private_folder(root) / sources.WORK_FOLDER
    work_folder.mkdir(parents=True, exist_ok=True)
    with locked(work_folder / "lock", timeout) as lock:
        yield Change(root, Git(root, lock=lock))


class Edits:
    """New versions of the drive's files, in memory.

    It takes no lock, so long work can be done on it before a `Change` adopts it.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_new = False  # Whether this write is the one that makes the drive.
        self.removed: set[str] = set()
        self._original: dict[str, Document] = {}  # Each file as it was first read.
        self._edited: dict[str, Document] = {}
        self._is_checked_for_secrets = False

    def read(self, file: str) -> Document:
        """Return a file with the edits so far. One that does not exist is an empty document."""
        if file not in self._original:
            path = self.root / file
            if path.resolve() != path:
                raise BadDrive(
                    f"{path} is behind a link, and afterwit writes through none. Replace the link."
                )
            self._original[file] = Document.load(path)
        return self._edited.get(file) or self._original[file]

    def write(self, file: str, document: Document) -> None:
        """Set the new version of a file."""
        self.read(file)  # To have the original.
        check_size(document.name, len(document.text.encode()))
        self._edited[file] = document
        self._is_checked_for_secrets = False

    def remove(self, file: str) -> None:
        """Mark a file for deletion."""
        self.write(file, Document(str(self.root / file), ""))
        self.removed.add(file)

    @property
    def written(self) -> list[str]:
        """The files that have been written or removed."""
        return list(self._edited)

    def refuse_new_secrets(self) -> None:
        """Raise `SecretInFile` if the edits add a secret to a file."""
        if self._is_checked_for_secrets:
            return
        for file, edited in self._edited.items():
            original = self._original[file]
            leaks.refuse_new_secrets(edited, on_disk=original, committed=original)
        self._is_checked_for_secrets = True

    def _changed(self) -> dict[str, Document]:
        """Return the edited files that differ from their originals."""
        return {
            file: document
            for file, document in self._edited.items()
            if document.text != self._original[file].text
        }


class _HandEdits(NamedTuple):
    """The versions of some files that the user has made and git has no commit of."""

    staged: dict[str, Document]
    on_disk: dict[str, Document]


class Change(Edits):
    """Edits under the drive's lock, which can be committed."""

    def __init__(self, root: Path, git: Git) -> None:
        super().__init__(root)
        self.git = git
        self._work_folder = root / sources.WORK_FOLDER
        # The journal lists the files of a write for as long as that write is under way.
        self._journal = self._work_folder / "writing"
        self._interrupted_files = self._recover()
        fast_forward.finish(git)
        self._head = git.head()
        self.is_new = not self._head and not entry_point(root).exists()

    def adopt(self, prepared: Edits) -> bool:
        """Take over edits that were made without the lock, and return whether that was possible.

        It is not if a file has changed since, other than by gaining bullets at its end.
        """
        rebased = {}
        for file, edited in prepared._edited.items():
            original = prepared._original[file].text
            current = self.read(file).text
            if not current.startswith(original):
                return False
            added = current[len(original) :]
            can_append = original.endswith("\n") and edited.text.endswith("\n")
            if added and not (can_append and added.startswith("- ")):
                return False
            rebased[file] = Document(edited.name, edited.text + added)
        self._edited = rebased
        self.removed = prepared.removed
        self._is_checked_for_secrets = prepared._is_checked_for_secrets
        return True

    def commit_hand_edits(self) -> None:
        """Commit every changed text file, except what editors and other programs leave behind."""
        for file in self.git.uncommitted():
            path = self.root / file
            is_backup_or_hidden = file.endswith("~") or "/." in f"/{file}"
            if path.is_symlink() or path.is_dir() or is_backup_or_hidden:
                continue
            try:
                if path.exists():
                    self.write(file, self.read(file))
                else:
                    self.remove(file)
            except BadFile:
                if is_notes_name(file):  # Any other file need not be text.
                    raise
        self.commit(_HAND_EDIT_MESSAGE)

    def commit_atomically(self, message: str) -> str:
        """Commit an edit of many files so that a crash cannot leave it half done.

        Returns the new revision.
        """
        changed = self._changed()
        self.refuse_new_secrets()
        for file in changed:
            self._require_unchanged_on_disk(file)
        self._commit_originals(changed)
        git = self.git.with_identity()
        tip = self._build_commit(git, self.git.head(), changed, message, even_if_empty=True)
        self.advance(tip)
        return tip

    def advance(self, commit: str) -> None:
        """Move the branch and the files to a commit."""
        fast_forward.advance(self.git, self.git.head(), commit)

    def commit(self, message: str) -> None:
        """Write the edits to disk and commit them, after a commit of any hand edits.

        The commits are built before a file or the branch is touched, so that a refusal or a full
        disk changes nothing.
        """
        self._include_interrupted_files()
        if not self._edited:
            return
        hand_edits = self._hand_edits()
        self._replace_file(self._journal, json.dumps(self.written))
        git = self.git.with_identity()
        tip = self._build_commit(git, self._head, hand_edits.staged, _HAND_EDIT_MESSAGE)
        tip = self._build_commit(git, tip, hand_edits.on_disk, _HAND_EDIT_MESSAGE)
        changed = self._changed()
        tip = self._build_commit(git, tip, changed, message)
        with self._files_replaced(changed):
            if tip:
                self._move_head(tip)
        # The write stands. If tidying up fails, the journal stays, and the next write tries again.
        with suppress(AfterwitError):
            self.git.run("--literal-pathspecs", "reset", "--quiet", "--", *self._edited)
            files.remove(self._journal)
            self.git._replace(lock=None).run("gc", "--auto", "--quiet")

    def _commit_originals(self, changed: dict[str, Document]) -> None:
        """Commit the hand edits in these files, and none of our own edits."""
        uncommitted = self.git.uncommitted(ignored_too=True)
        self._edited = {
            file: self._original[file]
            for file in changed
            if self._original[file].text and file in uncommitted
        }
        removed = self.removed
        self.removed = set()
        self.commit(_HAND_EDIT_MESSAGE)
        self.removed = removed

    def _include_interrupted_files(self) -> None:
        """Add the files of a write that was killed, so that they get committed too."""
        for file in self._interrupted_files:
            with suppress(AfterwitError):
                document = self.read(file)
                if document.text and not leaks.has_secret(document):
                    self.write(file, document)

    def _move_head(self, tip: str) -> None:
        """Move the branch, but only from where it was when this change began."""
        try:
            self.git.run("update-ref", "-m", "afterwit", "HEAD", tip, self._head)
        except GitFailed:
            if self.git.head() != self._head:
                raise ConcurrentWrite(
                    f"Another program has just committed in {self.root}. Try again."
                ) from None
            raise

    def _hand_edits(self) -> _HandEdits:
        """Return the uncommitted versions of the edited files, with their new secrets masked.

        Raises if this change would commit a secret, or a file that git ignores.
        """
        staged = {}
        on_disk = {}
        with self.git.blobs() as read_blob:
            for file, edited in self._edited.items():
                original = self._original[file]
                committed = Document(file, read_blob(f"HEAD:{file}").decode(errors="replace"))
                leaks.refuse_new_secrets(edited, original, committed)
                if original.text and not committed.text:
                    self._refuse_ignored(file)
                in_index = Document(file, read_blob(f":0:{file}").decode(errors="replace"))
                is_only_in_index = in_index.text not in ("", committed.text, original.text)
                if is_only_in_index and file not in self._interrupted_files:
                    staged[file] = leaks.with_new_secrets_masked(in_index, committed)
                if original.text != committed.text or (original.text and file in staged):
                    on_disk[file] = leaks.with_new_secrets_masked(original, committed)
        return _HandEdits(staged, on_disk)

    def _refuse_ignored(self, file: str) -> None:
        no_global_ignores = f"core.excludesFile={os.devnull}"
        if self.git.text_or_empty("-c", no_global_ignores, "check-ignore", "--", f"./{file}"):
            raise BadDrive(
                f"{self.root / file} is ignored by git, so afterwit will not commit it. "
                "Edit it by hand."
            )

    def _build_commit(
        self,
        git: Git,
        parent: str,
        documents: dict[str, Document],
        message: str,
        *,
        even_if_empty: bool = False,
    ) -> str:
        """Return a new commit of the documents, or `parent` if there are none. No branch moves.

        It is built in an index of our own, so what the user has staged is neither committed nor
        lost.
        """
        if not (documents or even_if_empty):
            return parent
        entries = {file: self._tree_entry(file, document) for file, document in documents.items()}
        tree = git.build_tree(parent, entries, self._work_folder)
        return git.commit_tree(tree, [parent], message)

    def _tree_entry(self, file: str, document: Document) -> TreeEntry | None:
        """Store a document as a blob. Returns None for a file that is being removed."""
        if file in self.removed and not document.text:
            return None
        data = document.text.encode()
        blob = self.git.text("hash-object", "-w", "--stdin", f"--path={file}", stdin=data)
        is_executable = os.name == "posix" and os.access(self.root / file, os.X_OK)
        if is_executable and not is_notes_name(file):
            return TreeEntry("100755", blob)
        return TreeEntry("100644", blob)

    def _require_unchanged_on_disk(self, file: str) -> None:
        if Document.load(self.root / file).text != self._original[file].text:
            raise ConcurrentWrite(
                f"{self.root / file} was saved by another program just now. Try again."
            )

    @contextmanager
    def _files_replaced(self, documents: dict[str, Document]) -> Iterator[None]:
        """Write the documents to disk, and put the originals back if that or the block fails."""

        def shrinks(file: str) -> bool:
            return len(documents[file].text) < len(self._original[file].text)

        replaced = []
        try:
            # Files that grow come first, so a crash leaves a moved entry twice and not nowhere.
            for file in sorted(documents, key=shrinks):
                self._require_unchanged_on_disk(file)
                if file in self.removed:
                    files.remove(self.root / file)
                else:
                    self._replace_file(self.root / file, documents[file].text)
                replaced.append(file)
            yield
        except Exception:
            for file in replaced:
                self._restore_original(file)
            raise

    def _restore_original(self, file: str) -> None:
        text = self._original[file].text
        if text:
            self._replace_file(self.root / file, text)
        else:
            files.remove(self.root / file)

    def _replace_file(self, path: Path, text: str) -> None:
        files.replace(path, text.encode(), scratch=self._work_folder / "next")

    def _recover(self) -> list[str]:
        """Clear up after a writer that was killed, and check that the drive can be written.

        Returns the files that the writer may have left uncommitted.
        """
        git_dir = self.root / ".git"
        interrupted: list[str] = []
        if self._journal.exists():
            interrupted = json.loads(self._journal.read_bytes())
        (self._work_folder / "index.lock").unlink(missing_ok=True)
        git_locks.clear_stale(self.root, self._journal)
        if not (git_dir / "HEAD").exists() or not (git_dir / "objects").exists():
            self.git.run("-c", "init.defaultBranch=main", "init", "--quiet", "--template=")
        operation = operation_under_way(git_dir)
        if operation:
            raise Busy(
                f"A {operation} is under way in {self.root}. Finish or abort it, then try again."
            )
        if not self.git.branch():
            raise BadDrive(
                f"{self.root} is on no branch, where a commit would be lost. "
                "Run `git switch -` there."
            )
        return interrupted
