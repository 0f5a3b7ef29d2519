"""Keeping out all but the person who started the page: other users of the machine, and other sites in a browser.

The token stays in the address and is no cookie, since a browser would send that to every other port of this machine.
"""

from __future__ import annotations

import secrets

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LARGEST_FORM = 100_000


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        super().__init__(app)
        self._token, self._hosts = (
            token.encode(),
            {f"{name}:{port}" for name in ("127.0.0.1", "localhost")},
        )

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        refusal = self._refusal(request)
        response = PlainTextResponse(refusal, 403) if refusal else await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> str:
        host, origin, length = (
            request.headers.get(name, "") for name in ("host", "origin", "content-length")
        )
        is_a_change = request.method not in ("GET", "HEAD")
        if host not in self._hosts or ((origin or is_a_change) and origin != f"http://{host}"):
            return "This page answers only to itself, on this machine."
        if not secrets.compare_digest(
            request.query_params.get("token", "").encode(errors="replace"), self._token
        ):
            return "Open the whole address that `afterwit ui` printed. It is new at each start."
        return (
            "That form is too long."
            if is_a_change and not (length.isdecimal() and int(length) <= _LARGEST_FORM)
            else ""
        )
