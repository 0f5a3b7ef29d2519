"""The routes, and serving them."""

from __future__ import annotations

import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

import jinja2
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from afterwit.memory.policy import Restricted
from afterwit.memory.service import Memory
from afterwit.screen.masking import mask
from afterwit.system.errors import BadInput
from afterwit.system.escape import escape_unsafe
from afterwit.web import places
from afterwit.web.guard import Guard
from afterwit.web.pages import dreams, memories, review, sessions, turns
from afterwit.web.submissions import Submissions
from afterwit.web.visit import Done, Visit, error_text, refusal

Page = Callable[[Visit], Mapping[str, object]]
# For each path: its template, and the function that returns the template's values.
_PAGES: dict[str, tuple[str, Page]] = {
    "/": ("memories", memories.list_page),
    "/entry": ("entry", memories.entry_page),
    "/told": ("told", memories.context_page),
    "/review": ("review", review.page),
    "/dreams": ("dreams", dreams.page),
    "/dream": ("dream", dreams.report_page),
    "/turns": ("turns", turns.page),
    "/sessions": ("sessions", sessions.list_page),
    "/session": ("session", sessions.session_page),
}
_ACTIONS = {**memories.ACTIONS, **review.ACTIONS, **dreams.ACTIONS, **turns.ACTIONS}
_HERE = Path(__file__).parent
_MESSAGES_KEPT = 20


def serve(memory: Memory, port: int, announce: Callable[[str], None]) -> None:
    """Serve the pages on loopback until Ctrl-C. `announce` is given the address to open."""
    memory.require(Restricted.OPEN_THE_PAGE)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BadInput(
            f"Port {port} cannot be used: {error.strerror}. Leave out --port to get a free one."
        ) from None
    _, port = listener.getsockname()  # For port 0, the system has chosen one.
    token = secrets.token_urlsafe(24)
    site = _Site(memory)
    routes = [Route(path, partial(site.answer, path), methods=["GET", "POST"]) for path in _PAGES]
    static = Mount("/static", StaticFiles(directory=_HERE / "static"))
    app = Starlette(routes=[*routes, static], middleware=[Middleware(Guard, token, port)])
    announce(f"http://127.0.0.1:{port}/?token={token}")
    with listener, suppress(KeyboardInterrupt):
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
        uvicorn.Server(config).run([listener])


class _Site:
    """Answers requests. A form is posted to its own page, and answered with a redirect."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._messages: dict[str, Done] = {}  # Each waits for the request after its redirect.
        self._messages_lock = threading.Lock()
        self._submissions = Submissions()
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=_escape_text,
        )
        self._templates.filters["place"] = places.value_for

    async def answer(self, path: str, request: Request) -> Response:
        body = await request.body()
        fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
        form = {name: value.replace("\r\n", "\n") for name, value in fields}

        def respond() -> Response:
            visit = Visit(self._memory, dict(request.query_params), form)
            if request.method == "POST":
                return self._run_action(path, visit)
            return self._show_page(path, visit)

        return await run_in_threadpool(respond)

    def _show_page(self, path: str, visit: Visit) -> Response:
        template_name, page = _PAGES[path]
        status = 200
        try:
            visit.require_its_folder()
            values = page(visit)
        except Exception as error:
            template_name = "failure"
            values = {"failure": error_text(error)}
            status = 400
        html = self._templates.get_template(f"{template_name}.html").render(
            visit=visit,
            path=path,
            once=secrets.token_hex(8),
            done=self._messages.pop(visit.query.get("done", ""), None),
            notices=[mask(notice) for notice in visit.memory.notices],
            **values,
        )
        return HTMLResponse(html.encode(errors="replace"), status)

    def _run_action(self, path: str, visit: Visit) -> Response:
        done = self._submissions.result_of(visit.form, partial(_act, visit))
        key = self._keep_message(done)
        this_page = visit.same_url(path, page=visit.query.get("page"))
        return RedirectResponse(f"{done.then or this_page}&done={key}", 303)

    def _keep_message(self, done: Done) -> str:
        """Keep a form's message among the latest few, and return its key."""
        key = secrets.token_hex(4)
        with self._messages_lock:
            messages = [*self._messages.copy().items(), (key, done)]
            self._messages = dict(messages[-_MESSAGES_KEPT:])
        return key


def _act(visit: Visit) -> Done:
    try:
        visit.require_its_folder()
        action = _ACTIONS.get(visit.field("action"))
        if not action:
            raise BadInput("There is no such action.")
        return action(visit)
    except Exception as error:
        return refusal(error, visit.form)


def _escape_text(value: object) -> object:
    # Not `isinstance`: a macro's Markup is a str too, and must stay Markup.
    if type(value) is str:
        return escape_unsafe(value)
    return value
