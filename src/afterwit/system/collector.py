"""Python's garbage collector, which would take a tenth or more of a program's start."""

import gc

_NEW_OBJECTS_PER_RUN = 200_000


def run_seldom() -> None:
    """Call this before the imports. They make many objects, and hardly any garbage."""
    gc.set_threshold(_NEW_OBJECTS_PER_RUN)
