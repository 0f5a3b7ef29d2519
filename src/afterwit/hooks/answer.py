"""From a payload to the JSON that its host expects."""

from __future__ import annotations

from afterwit import hosts
from afterwit.config import settings
from afterwit.hosts import sessions
from afterwit.hosts.host import HookType
from afterwit.hosts.wiring import PLUGIN_OPTION
from afterwit.system import error_log
from afterwit.system.errors import BadInput


def answer(arguments: list[str], payload: object) -> object:
    """Handle an event, and return the JSON to print, or None."""
    host_name, *event_names = [each for each in arguments if each != PLUGIN_OPTION] or [""]
    if host_name not in hosts.NAMES or len(event_names) > 1:
        raise BadInput(
            f"Expected one of {', '.join(hosts.NAMES)} as the host, not {' '.join(arguments)!r}."
        )
    if not isinstance(payload, dict):
        raise BadInput("The host sent something other than a JSON object.")
    if event_names:
        payload["hook_event_name"] = event_names[0]
    host = hosts.sender(host_name, payload)
    if PLUGIN_OPTION in arguments and hosts.named(host_name).is_set_up():
        return None
    options = settings.Settings.load()
    event = host.event(payload)
    if not event:
        return None
    is_nameless = event.session == f"{host.name}/"
    if is_nameless and event.type is HookType.TURN_END and not host.names_session_at_end:
        session = sessions.ending_a_turn(options.home, host.name, event.folder)
        if not session:
            return None
        event = event._replace(session=session.name)
    # A host that runs Claude Code's hooks beside its own sends each event twice.
    key = f"{event.session} {event.type}"
    if host.runs_claudes_hooks and sessions.is_a_repeat(options.home, key, route=host_name):
        return None

    from afterwit.hooks.events import handle

    reply = handle(options, host, event)
    for fault in reply.faults:
        log(fault)
    if reply.status and options.shows_status:
        line = f"afterwit: {' · '.join(reply.status)}"
        reply = reply._replace(warning=f"{line}\n{reply.warning}".strip())
    return host.reply(event, reply)


def log(message: str) -> None:
    from afterwit.screen.masking import mask

    error_log.record(settings.home(), f"hook: {mask(message)}")
