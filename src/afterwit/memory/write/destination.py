"""Choosing the store and the scope that a draft goes to."""

from __future__ import annotations

from afterwit.memory.model.draft import MAX_FIELD_LENGTH, Draft, checked_text
from afterwit.memory.model.drive_format import slug
from afterwit.memory.model.file_faults import is_under_projects
from afterwit.memory.model.location import Location
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.read.view import View
from afterwit.memory.storage import file_names, mounts, sources
from afterwit.notes.folder import is_entry_point
from afterwit.system.errors import BadInput, NoProject, NotAllowed


def location_for(draft: Draft, view: View, *, needs_a_project: bool) -> Location:
    """Return the shared notes file if the project has one, else the project's part of the drive."""
    to = draft.to.strip().lower()
    root = drive_named(view, to)
    if to == "project" and (draft.is_global or draft.file):
        raise BadInput(
            "Project notes are one file of one project. Leave out the global scope and the file."
        )
    if draft.workspace:
        return _in_workspace(draft.workspace, view, root)
    if not view.project and (to == "project" or (needs_a_project and not draft.is_global)):
        raise NoProject(
            "This folder is no project. Name a workspace, or ask for the global scope (--global)."
        )
    if draft.file:
        return _in_file(draft, view, root)
    if draft.is_global or not view.project:
        return root
    shared, private = view.project_notes[:2]
    has_shared = shared.store.is_file() and not sources.is_behind_symlink(shared)
    if to == "project" or (has_shared and not to):
        return shared if has_shared else private
    return root._replace(scope=_own_scope(view, root))


def location_of_replacement(old: Location, view: View) -> Location:
    """Return where a correction goes: in the old entry's place, unless that is an upstream's."""
    is_in_own_drive = not (old.in_project_notes or old.owner)
    if is_in_own_drive and view.membership and view.membership.only_reads(old.scope):
        root = Location(old.store)
        return root._replace(scope=_own_scope(view, root))
    return old


def drive_named(view: View, to: str) -> Location:
    """The root of the drive that takes a write."""
    if to.strip().lower() in ("", "project", "drive"):
        return Location(view.settings.drive)
    if not (link := mounts.named(view.settings.home, to)).is_writable:
        raise NotAllowed(
            f"The drive {link.owner} is mounted read-only. "
            "The user can mount it again with --write."
        )
    return Location(link.root, owner=link.owner)


def _in_file(draft: Draft, view: View, root: Location) -> Location:
    reasons = path_reasons(checked_text(draft.file, MAX_FIELD_LENGTH, "A file's name"))
    if reasons:
        raise BadInput(
            f"That file name does not pass the gate ({', '.join(reasons)}). Choose another."
        )
    name = file_names.checked_file(root.store, draft.file)
    existing = {
        file.location.file: file.location for file in view.files_in(root.store) if file.size
    }
    if name not in existing:
        is_global = draft.is_global or is_entry_point(name)
        return root._replace(file=name, scope=GLOBAL if is_global else _own_scope(view, root))
    scope = existing[name].scope
    if scope != GLOBAL and (draft.is_global or scope not in view.scopes):
        raise BadInput(
            f"{name} belongs to another scope, as its `workspace` says. Choose another file."
        )
    return existing[name]


def _in_workspace(workspace: str, view: View, root: Location) -> Location:
    """Return a location in a project that some drive has notes of."""
    of_project = [
        file.location
        for file in view.files
        if file.location.scope.workspace == workspace and not file.location.in_project_notes
    ]
    if not of_project:
        raise BadInput(f"No drive has notes of {workspace} any more. Choose another project.")
    for location in of_project:
        if location.store == root.store and is_under_projects(location.file):
            return location.unarchived()
    scope = of_project[0].scope
    return root._replace(file=f"projects/{slug(scope)}.md", scope=scope)


def _own_scope(view: View, root: Location) -> Scope:
    if not view.membership:
        return GLOBAL
    return view.membership.scope_for_writes({f.location.scope for f in view.files_in(root.store)})
