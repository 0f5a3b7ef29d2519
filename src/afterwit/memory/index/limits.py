"""Limits that the index and the code which fills it both know."""

# A note's row number is its file's key followed by this many bits, so a search can tell the file
# from the row number alone.
ROW_BITS = 24


class TooSlowForHook(Exception):
    """Raised when indexing would take longer than a hook may wait."""
