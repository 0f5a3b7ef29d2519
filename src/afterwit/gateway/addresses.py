"""The addresses of other servers' resources.

An address stays as it is, since tools' results link to it. Only if two servers have the same one is
the second's offered under a prefix.
"""

from __future__ import annotations

from mcp import types

from afterwit.gateway import naming
from afterwit.gateway.kinds import Item


def prefix(server: str) -> str:
    """Return what is put before an address to say which server's it is."""
    return f"afterwit://{naming.exposed(server, 'resource')}/"


def moved(item: Item, address: str) -> Item:
    """Return a resource or a template with another address."""
    field = "uri" if isinstance(item, types.Resource) else "uri_template"
    return item.model_copy(update={field: address})


def fit(template: str, address: str) -> int:
    """Return how much of an address the fixed start of a template matches, or -1 if it differs."""
    start, _, _ = template.partition("{")
    return len(start) if address.startswith(start) else -1
