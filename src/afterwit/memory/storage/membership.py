"""Which of the drive's scopes are one project's, and which may be.

A remote's address decides where it can. Beyond that, a folder keeps the notes that it alone has
been told, whatever becomes of its path or its remote. In doubt nothing is shared.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from afterwit.config.folders import Folder, Folders
from afterwit.config.workspace import Workspace
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.system.errors import AfterwitError


class Relation(Enum):
    """How a scope stands to a project."""

    OWN = auto()  # The project reads it and writes to it.
    READ = auto()  # The project only reads it, as a fork does its upstream's.
    DOUBTFUL = auto()
    FOREIGN = auto()


class Membership:
    """Matches scopes to one project, and records in `projects.json` which it has been told."""

    def __init__(self, home: Path, project: Workspace) -> None:
        self._home = home
        self._project = project
        self._relations: dict[Scope, Relation] = {}
        self._commits: dict[str, bool] = {}

    def in_reach(self, scopes: Iterable[Scope]) -> set[Scope]:
        """Return those of the scopes whose notes this project is told."""
        return self._having(scopes, Relation.OWN, Relation.READ)

    def tell(self, scopes: Iterable[Scope]) -> set[Scope]:
        """Return the scopes of the drives' files that are in reach, and record that they are."""
        told = self.in_reach(scopes)
        if told:
            self._record([scope.workspace for scope in told])
        return told

    def only_reads(self, scope: Scope) -> bool:
        """Return whether these notes are told here, and are another project's to add to."""
        return bool(self._having([scope], Relation.READ))

    def doubtful(self, scopes: Iterable[Scope]) -> set[Scope]:
        """Return those that may be this project's, and that the user has not settled."""
        scopes = {*scopes} - {GLOBAL}
        doubtful = self._having(scopes, Relation.DOUBTFUL)
        if not self.in_reach(scopes):  # It may have been renamed where this machine did not see it.
            doubtful |= set(filter(self._is_a_namesake, scopes))
        return doubtful

    def scope_for_writes(self, scopes: Collection[Scope]) -> Scope:
        """Return the scope that takes the project's new notes: one of these, or a new one."""
        own = self._having(scopes, Relation.OWN)
        if own:
            return min(own)
        new = Scope.of(self._project)
        is_taken = any(scope.workspace == new.workspace for scope in scopes)
        if is_taken or self._relation(new) is not Relation.OWN:
            new = new.renamed(self._folder.id[:8])
        self._record([new.workspace])
        self._relations[new] = Relation.OWN
        return new

    def brought_up_to_date(self, scope: Scope) -> Scope:
        """Return a scope with the remote, first commit and folder that its project has now."""
        if self._relation(scope) is not Relation.OWN or scope.workspace in self._folder.links:
            return scope
        project = self._project
        if project.remote:
            return scope._replace(remote=project.remote)
        if not self._was_made_here(scope):
            return scope
        commit = project.root_commit or scope.commit
        return scope._replace(commit=commit, folder=str(project.repository_folder))

    def link(self, scope: Scope) -> None:
        """Record the user's word that these notes are this project's."""
        name = scope.workspace
        self._update(
            lambda folder: folder._replace(
                links=sorted({*folder.links, name}), refuses=sorted({*folder.refuses} - {name})
            )
        )
        # If it is this project from before a move that left no trace, its turns come along.
        gone = [user for user in self._other_users(scope) if not user.is_there]
        if len(gone) == 1 and not self._folders.has_turns(self._folder):
            self._folders.take_key(self._folder, gone[0])

    def keep_apart(self, scopes: Iterable[Scope]) -> None:
        """Record the user's word that these notes are not this project's."""
        names = {scope.workspace for scope in scopes}
        self._update(
            lambda folder: folder._replace(
                uses=sorted({*folder.uses} - names),
                links=sorted({*folder.links} - names),
                refuses=sorted({*folder.refuses} | names),
            )
        )

    @cached_property
    def _folders(self) -> Folders:
        return Folders(self._home)

    @cached_property
    def _folder(self) -> Folder:
        return self._folders.at(self._project.repository_folder)

    def _update(self, change: Callable[[Folder], Folder]) -> None:
        self._folder = self._folders.update(self._folder, change)
        self._relations.clear()

    def _record(self, workspaces: Collection[str]) -> None:
        origin = self._project.origin

        def told(folder: Folder) -> Folder:
            origins = [*(each for each in folder.origins if each != origin), origin]
            return folder._replace(origins=origins, uses=sorted({*folder.uses, *workspaces}))

        self._folder = self._folders.update(self._folder, told)

    def _having(self, scopes: Iterable[Scope], *relations: Relation) -> set[Scope]:
        scopes = set(scopes) - {GLOBAL}
        self._look_up_commits({scope.commit for scope in scopes if not scope.remote})
        return {scope for scope in scopes if self._relation(scope) in relations}

    def _relation(self, scope: Scope) -> Relation:
        if scope not in self._relations:
            self._relations[scope] = self._decide(scope)
        return self._relations[scope]

    def _decide(self, scope: Scope) -> Relation:
        if scope.workspace in self._folder.refuses:
            return Relation.FOREIGN
        relation = self._by_remote(scope) if scope.remote else self._by_folder(scope)
        if scope.workspace in self._folder.links and relation is not Relation.OWN:
            has_no_remote = not (scope.remote or self._project.remote)
            return Relation.OWN if has_no_remote or self._has_moved_on(scope) else Relation.READ
        if relation is Relation.FOREIGN and any(map(self._has_replaced, self._other_users(scope))):
            return Relation.DOUBTFUL
        return relation

    def _has_moved_on(self, scope: Scope) -> bool:
        """Return whether these notes began under this project's remote, and now name another."""
        first_remote = Scope.read({"workspace": scope.workspace}).remote
        return first_remote == self._project.origin != scope.remote

    def _has_replaced(self, other: Folder) -> bool:
        """Return whether this project's repository was made in the other's very folder."""
        return other.has_the_place_of(self._folder)

    def _by_remote(self, scope: Scope) -> Relation:
        project = self._project
        others = self._other_users(scope)
        is_known = scope.workspace in self._folder.uses
        if scope.remote in (project.remote, project.upstream):
            if not is_known and others and not any(_is_with(each, scope.remote) for each in others):
                return Relation.DOUBTFUL  # They began there, and have all gone their own way since.
            return Relation.OWN if scope.remote == project.remote else Relation.READ
        if is_known:  # The remote has been renamed, replaced or removed.
            is_disputed = any(_present_origin(other) != project.origin for other in others)
            if is_disputed or scope.remote not in self._folder.origins:
                return Relation.DOUBTFUL
            return Relation.OWN if project.remote else Relation.READ
        if self._is_shared_by_a_clone(scope):
            return Relation.OWN if project.remote else Relation.READ
        return Relation.DOUBTFUL if self._has_moved_on(scope) else Relation.FOREIGN

    def _by_folder(self, scope: Scope) -> Relation:
        others = self._other_users(scope)
        is_known = scope.workspace in self._folder.uses
        has_its_history = not scope.commit or self._has_commit(scope.commit)
        if self._was_made_here(scope) and (is_known or not others):
            if has_its_history:
                return Relation.OWN
            return Relation.DOUBTFUL if is_known else Relation.FOREIGN
        if not has_its_history:
            return Relation.DOUBTFUL if is_known else Relation.FOREIGN
        if self._is_shared_by_a_clone(scope):
            return Relation.OWN
        if is_known:
            return Relation.DOUBTFUL
        if not (scope.commit or self._was_made_here(scope)):
            return Relation.FOREIGN
        if scope.commit and not scope.folder and not others:  # Named so by hand.
            return Relation.OWN
        # Where its own folder is still there, this is another clone of the same starter.
        is_in_use = any(other.is_there for other in others) if others else _exists(scope.folder)
        return Relation.FOREIGN if is_in_use and not self._folder.had_turns else Relation.DOUBTFUL

    def _was_made_here(self, scope: Scope) -> bool:
        if not scope.folder:
            return False
        place = Path(scope.folder).expanduser()
        return place == self._project.root or self._folder.has_been_at(place)

    def _is_shared_by_a_clone(self, scope: Scope) -> bool:
        """Return whether the project whose own these notes are has this project's origin."""
        origin = self._project.origin
        others = self._other_users(scope)
        if scope.remote:  # They must have left that remote, and all for this one.
            return bool(others) and all(
                other.origin == origin == _present_origin(other)
                and self._has_followed(other, scope)
                for other in others
            )
        place = Path(scope.folder).expanduser()
        if others:
            makers = [other for other in others if other.has_been_at(place)]
            return any(_present_origin(maker) == origin for maker in makers)
        return bool(scope.commit) and _exists(scope.folder) and Workspace(place).origin == origin

    @staticmethod
    def _has_followed(folder: Folder, scope: Scope) -> bool:
        return scope.workspace not in folder.links and not _is_with(folder, scope.remote)

    def _is_a_namesake(self, scope: Scope) -> bool:
        is_unsettled = scope.workspace not in self._folder.refuses
        is_unused = not self._other_users(scope)
        has_its_name = scope.name == self._project.name and not _exists(scope.folder)
        return has_its_name and is_unsettled and is_unused

    def _other_users(self, scope: Scope) -> list[Folder]:
        own_id = self._folder.id
        return [user for user in self._folders.users_of(scope.workspace) if user.id != own_id]

    def _look_up_commits(self, commits: set[str]) -> None:
        wanted = {
            each for each in commits - self._commits.keys() if re.fullmatch("[0-9a-f]+", each)
        }
        present = self._project.commits_present(wanted)
        self._commits.update({commit: commit in present for commit in wanted})

    def _has_commit(self, commit: str) -> bool:
        self._look_up_commits({commit})
        return self._commits.get(commit, False)


def _exists(folder: str) -> bool:
    with suppress(OSError):
        return bool(folder) and Path(folder).expanduser().is_dir()
    return False


def _present_origin(folder: Folder) -> str:
    """Return a folder's origin as it is now, or as it was when the folder was last seen."""
    with suppress(AfterwitError):
        if folder.is_there:
            return Workspace(folder.path).origin
    was_its_own_path = folder.has_been_at(Path(folder.origin))  # Another may have that by now.
    return "" if was_its_own_path else folder.origin


def _is_with(folder: Folder, remote: str) -> bool:
    """Return whether a folder is still a clone or a fork of this remote."""
    with suppress(AfterwitError):
        if folder.is_there and Workspace(folder.path).upstream == remote:
            return True
    return _present_origin(folder) == remote
