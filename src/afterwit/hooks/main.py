"""A hook never gets in the agent's way: it exits 0, in time, with one JSON object or nothing."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
from pathlib import Path

from afterwit import background, faults, files, settings
from afterwit.errors import BadInput, explained
from afterwit.hosts import HOSTS
from afterwit.hosts.host import HookEvent, Moment, Reply

_USAGE = f"""Usage: afterwit-hook {{{",".join(HOSTS)}}}

Answers one hook event, whose payload is on standard input. `afterwit setup` has the host call it."""
_DEADLINE = 5.0  # Of our own: some hosts go on waiting for a hook that they have timed out.


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or "--help" in arguments:
        print(_USAGE, file=sys.stdout if arguments else sys.stderr)
        return
    watchdog = threading.Timer(_DEADLINE, _give_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        reply = _answer(arguments)
        watchdog.cancel()
        if reply:
            print(json.dumps(reply), flush=True)
    except Exception as error:
        _log(str(explained(error)))
    gc.freeze()  # Spares the collection at exit, which is a tenth of a hook's time.


def _answer(arguments: list[str]) -> object:
    if len(arguments) != 1 or arguments[0] not in HOSTS:
        raise BadInput(f"Expected one of {', '.join(HOSTS)} as the host, not {' '.join(arguments)!r}.")
    host = HOSTS[arguments[0]]
    if not (event := host.event(_payload())):
        return None
    reply = _handled(event)
    for fault in reply.faults:
        _log(fault)
    return host.reply(event, reply)


def _handled(event: HookEvent) -> Reply:
    """Each kind of event loads only what it needs."""
    if event.moment is Moment.SESSION_START:
        from afterwit.turns.start import start_session

        return start_session(settings.Settings.load(), event)
    from afterwit.turns.edges import pass_edge

    return pass_edge(settings.Settings.load(), event)


def _payload() -> dict[str, object]:
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise BadInput("The host sent something other than a JSON object.")
    return payload


def _give_up() -> None:
    """The likely cause is a large drive that is not indexed yet. Without a child to finish that, no hook ever would."""
    try:
        _log(f"No answer within {_DEADLINE:.0f} seconds, so the session went on without one.")
        background.start(files.private_folder(settings.home()), "afterwit", "prime", f"--workspace={Path.cwd()}")
    finally:
        os._exit(0)


def _log(message: str) -> None:
    from afterwit.screen.masking import mask

    faults.record(settings.home(), f"hook: {mask(message)}")
