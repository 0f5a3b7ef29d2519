"""The choice of whom an entry is for, as a form offers it and sends it back."""

from __future__ import annotations

from afterwit.memory.drives import Drives
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.revision import Place
from afterwit.web.visit import Visit


def value_of(place: Place) -> str:
    """Return `DRIVE:global`, `DRIVE:project`, or `DRIVE:project:WORKSPACE`."""
    scope = "global" if place.is_global else "project"
    return f"{place.to}:{scope}:{place.workspace}".removesuffix(":")


def parse(value: str) -> Place:
    to, _, rest = value.partition(":")
    scope, _, workspace = rest.partition(":")
    return Place(scope == "global", to, workspace)


def choices(visit: Visit, workspace: str = "", name: str = "") -> dict[str, str]:
    """Return the label of each place by its value. `workspace` adds another project."""
    labels = {}
    for to in ["", *Drives(visit.memory).writable_mounts()]:
        drive = f", in {to}" if to else ""
        if workspace:
            labels[value_of(Place(to=to, workspace=workspace))] = name + drive
        if visit.folder:
            labels[value_of(Place(to=to))] = visit.folders.name_of(visit.folder) + drive
        labels[value_of(Place(is_global=True, to=to))] = "Every project" + drive
    return labels


def value_for(entry: Entry) -> str:
    """Return the value for an entry's own place. Project notes count as the present project."""
    location = entry.location
    if location.in_project_notes:
        return value_of(Place())
    workspace = location.scope.workspace
    return value_of(Place(not workspace, location.owner, workspace))
