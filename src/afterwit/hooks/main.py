"""A hook never gets in the agent's way: it exits 0, in time, with one JSON object or nothing."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading

from afterwit import hosts
from afterwit.config import settings
from afterwit.hosts import sessions
from afterwit.system import background, error_log
from afterwit.system.errors import BadInput, as_afterwit_error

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
    if os.environ.get(background.NESTED):
        return
    watchdog = threading.Timer(_DEADLINE_SECONDS, _give_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        reply = _answer(arguments)
        watchdog.cancel()
        if reply:
            print(json.dumps(reply), flush=True)
    except Exception as error:
        _log(str(as_afterwit_error(error)))
    # All is written and closed, and an orderly shutdown would add a twentieth to the run.
    os._exit(0)


def _answer(arguments: list[str]) -> object:
    """Handle the event on standard input, and return the JSON to print, or None."""
    host_name, *event_names = arguments
    if host_name not in hosts.NAMES or len(event_names) > 1:
        raise BadInput(
            f"Expected one of {', '.join(hosts.NAMES)} as the host, not {' '.join(arguments)!r}."
        )
    payload = _read_payload()
    if event_names:
        payload["hook_event_name"] = event_names[0]
    host = hosts.sender(host_name, payload)
    options = settings.Settings.load()
    event = host.event(payload)
    if not event:
        return None
    # A host that runs Claude Code's hooks beside its own sends each event twice.
    key = f"{event.session} {event.type}"
    if host.runs_claudes_hooks and sessions.is_a_repeat(options.home, key, route=host_name):
        return None

    from afterwit.hooks.events import handle

    reply = handle(options, host, event)
    for fault in reply.faults:
        _log(fault)
    return host.reply(event, reply)


def _read_payload() -> dict[str, object]:
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise BadInput("The host sent something other than a JSON object.")
    return payload


def _give_up() -> None:
    try:
        _log(
            f"No answer within {_DEADLINE_SECONDS:.0f} seconds, so the session went on without one."
        )
    finally:
        os._exit(0)


def _log(message: str) -> None:
    from afterwit.screen.masking import mask

    error_log.record(settings.home(), f"hook: {mask(message)}")
