"""The routes, and serving them."""

from __future__ import annotations

import secrets
import socket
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
from afterwit.system.errors import BadInput, NeedsForce, as_afterwit_error
from afterwit.system.escape import escape_unsafe
from afterwit.web.guard import Guard
from afterwit.web.pages import dreams, memories, review, turns
from afterwit.web.visit import Done, Visit

Page = Callable[[Visit], Mapping[str, object]]
_PAGES: dict[str, tuple[str, Page]] = {
    "/": ("memories", memories.shelf),
    "/entry": ("entry", memories.entry),
    "/told": ("told", memories.told),
    "/review": ("review", review.waiting),
    "/dreams": ("dreams", dreams.history),
    "/turns": ("turns", turns.turns),
}
_ACTIONS = {**memories.ACTIONS, **review.ACTIONS, **dreams.ACTIONS, **turns.ACTIONS}
_HERE = Path(__file__).parent
_MESSAGES_KEPT = 20


def serve(memory: Memory, port: int, announce: Callable[[str], None]) -> None:
    memory.require(Restricted.OPEN_THE_PAGE)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BadInput(
            f"Port {port} cannot be used: {error.strerror}. Leave out --port to get a free one."
        ) from None
    site, token, port = _Site(memory), secrets.token_urlsafe(24), listener.getsockname()[1]
    routes = [Route(path, partial(site.answer, path), methods=["GET", "POST"]) for path in _PAGES]
    static = Mount("/static", StaticFiles(directory=_HERE / "static"))
    app = Starlette(routes=[*routes, static], middleware=[Middleware(Guard, token, port)])
    announce(f"http://127.0.0.1:{port}/?token={token}")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")).run(
            [listener]
        )


class _Site:
    """A form is sent to the page that it stands on, which is then asked for again."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._messages = memory, dict[str, Done]()
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: escape_unsafe(value) if type(value) is str else value,
        )
        self._templates.filters["name"] = lambda path: Path(path).name

    async def answer(self, path: str, request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        respond = self._act if request.method == "POST" else self._show
        return await run_in_threadpool(
            lambda: respond(path, Visit(self._memory, dict(request.query_params), form))
        )

    def _show(self, path: str, visit: Visit) -> Response:
        (name, page), status = _PAGES[path], 200
        try:
            shown = page(visit)
        except Exception as error:
            name, shown, status = "failure", {"failure": mask(str(as_afterwit_error(error)))}, 400
        around = {
            "visit": visit,
            "path": path,
            "done": self._messages.pop(visit.query.get("done", ""), None),
        }
        notices = [*map(mask, visit.memory.notices)]
        html = self._templates.get_template(f"{name}.html").render(
            **around, notices=notices, **shown
        )
        return HTMLResponse(html.encode(errors="replace"), status)

    def _act(self, path: str, visit: Visit) -> Response:
        try:
            if not (action := _ACTIONS.get(visit.field("action"))):
                raise BadInput("There is no such action.")
            done = action(visit)
        except Exception as error:
            done = Done(
                mask(str(as_afterwit_error(error))),
                is_error=True,
                form=visit.form,
                may_force=isinstance(error, NeedsForce),
            )
        self._messages = dict(
            [*self._messages.items(), (key := secrets.token_hex(4), done)][-_MESSAGES_KEPT:]
        )
        back = visit.same_url(path, page=visit.query.get("page"))
        return RedirectResponse(f"{done.then or back}&done={key}", 303)
