"""The `afterwit` program."""

import gc
import sys

from afterwit.system import collector


def main() -> None:
    collector.run_seldom()
    from afterwit.cli.group import run

    status = run()
    gc.freeze()  # Or Python would look through everything once more as it exits.
    sys.exit(status)
