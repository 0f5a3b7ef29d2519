"""Limits that the index and the code which fills it both know."""

# A note's row number is its file's key followed by this many bits, so a search can tell the file
# from the row number alone.
ROW_BITS = 24


class TooSlowForHook(Exception):
    """Raised when indexing would take longer than a hook may wait."""


def lock_timeout(in_hook: bool) -> float:
    """Return how many seconds to wait for a database that another process has locked."""
    return 0.5 if in_hook else 30.0
