"""A hook never gets in the agent's way: it exits 0, in time, with one JSON object or nothing.

It runs at each of the agent's tool calls, so it loads next to nothing until it has work to do.
"""

from __future__ import annotations

import gc
import json
import os
import sys
import threading

from afterwit.reminders import watchlist
from afterwit.system import NESTED

_USAGE = (
    "Usage: afterwit-hook HOST [EVENT]\n\n"
    "Answers one hook event, whose payload is on standard input. "
    "`afterwit setup` has the host call it."
)
# The hook ends itself, since some hosts go on waiting for one that they have timed out.
_DEADLINE_SECONDS = 5.0


def main() -> None:
    gc.disable()  # Collecting, while importing and at exit, would take a tenth of the run.
    arguments = sys.argv[1:]
    if not arguments or "--help" in arguments:
        print(_USAGE, file=sys.stdout if arguments else sys.stderr)
        return
    if os.environ.get(NESTED):
        return
    watchdog = threading.Timer(_DEADLINE_SECONDS, _give_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        reply = _reply(arguments)
        watchdog.cancel()
        if reply:
            print(json.dumps(reply), flush=True)
    except Exception as error:
        from afterwit.hooks.answer import log
        from afterwit.system.errors import as_afterwit_error

        log(str(as_afterwit_error(error)))
    # All is written and closed, and an orderly shutdown would add a twentieth to the run.
    os._exit(0)


def _reply(arguments: list[str]) -> object:
    """Handle the event on standard input, and return the JSON to print, or None."""
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except ValueError:
        payload = None
    if isinstance(payload, dict) and watchlist.is_of_no_interest(payload):
        return None
    from afterwit.hooks.answer import answer

    return answer(arguments, payload)


def _give_up() -> None:
    try:
        from afterwit.hooks.answer import log

        log(
            f"No answer within {_DEADLINE_SECONDS:.0f} seconds, so the session went on without one."
        )
    finally:
        os._exit(0)
