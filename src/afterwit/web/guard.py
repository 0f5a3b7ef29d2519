"""Keeping out other users of the machine, and other sites in a browser.

Only the person who started the page has its token. The token stays in the address and is no
cookie, since a browser would send that to every other port of this machine.
"""

from __future__ import annotations

import secrets

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_MAX_FORM_BYTES = 1_300_000  # The longest entry, at up to 12 bytes for each encoded character.


class Guard(BaseHTTPMiddleware):
    """Refuses requests from anyone else, and adds the security headers to every response."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        super().__init__(app)
        self._token = token.encode()
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        refusal = self._refusal(request)
        response: Response
        if refusal:
            response = PlainTextResponse(refusal, 403)
        else:
            response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> str:
        """Return why a request is refused. Empty if it may pass."""
        is_a_change = request.method not in ("GET", "HEAD")

        host = request.headers.get("host", "")
        origin = request.headers.get("origin", "")
        # A request that only reads may come without an origin.
        is_foreign = (origin or is_a_change) and origin != f"http://{host}"
        if host not in self._hosts or is_foreign:
            return "This page answers only to itself, on this machine."

        token = request.query_params.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(token, self._token):
            return "Open the whole address that `afterwit ui` printed. It is new at each start."

        length = request.headers.get("content-length", "")
        if is_a_change and not (length.isdecimal() and int(length) <= _MAX_FORM_BYTES):
            return "That form is too long."
        return ""
