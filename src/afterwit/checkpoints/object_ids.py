"""How git names an object: by the hash of a header and its body."""

from __future__ import annotations

import hashlib


def header(kind: bytes, body: bytes) -> bytes:
    return b"%b %d\0" % (kind, len(body))


def id_of(kind: bytes, body: bytes) -> str:
    digest = hashlib.sha1(header(kind, body), usedforsecurity=False)
    digest.update(body)
    return digest.hexdigest()


def blob_id(data: bytes) -> str:
    """Return the id that git gives to a blob with these bytes."""
    return id_of(b"blob", data)
