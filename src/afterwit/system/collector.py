"""Python's garbage collector, which would take a tenth or more of a program's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS_PER_RUN = 200_000


def run_seldom() -> None:
    """Call this before the imports. They make many objects, and hardly any garbage."""
    gc.set_threshold(_NEW_OBJECTS_PER_RUN)


@contextmanager
def sparing_imports() -> Iterator[None]:
    """For a program that lives long: what the block loads is never looked through.

    Afterwards the collector runs as usual, since fresh memory for each call would cost more.
    """
    usual = gc.get_threshold()
    run_seldom()
    yield
    gc.freeze()
    gc.set_threshold(*usual)
