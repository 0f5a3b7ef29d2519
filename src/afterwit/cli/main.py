"""The `afterwit` program."""

import atexit
import os
import sys
from contextlib import suppress

from afterwit.system import collector


def main() -> None:
    collector.run_seldom()
    statuses: list[int] = []
    atexit.register(_exit_at_once, statuses)  # Before any library's, so that it runs last.
    from afterwit.cli.group import run

    statuses.append(run() or 0)
    sys.exit(statuses[0])


def _exit_at_once(statuses: list[int]) -> None:
    """Spare a finished command the teardown of its modules, which adds a tenth to a short one."""
    if statuses:
        # Python's own exit copes with a closed stream, and with Windows' largest statuses.
        with suppress(OSError, ValueError, AttributeError, OverflowError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(statuses[0])
