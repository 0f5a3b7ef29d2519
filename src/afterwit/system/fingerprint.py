"""A short name for a state, by which a later call can say what it was shown."""

from __future__ import annotations

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """Return 16 hex digits that change with any of the parts, which must be fit for JSON."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
