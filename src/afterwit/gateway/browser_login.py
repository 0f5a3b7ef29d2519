"""A person's login to an HTTP server: their browser, and the port that it returns to."""

from __future__ import annotations

import secrets
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
from mcp.client.auth import OAuthFlowError, OAuthRegistrationError
from mcp.shared.auth import AuthorizationCodeResult

from afterwit.gateway import logins, oauth
from afterwit.gateway.launch import Endpoint
from afterwit.gateway.logins import LoginFile
from afterwit.system.errors import Declined, Unreachable

_MINUTES_TO_WAIT = 5


def log_in(endpoint: Endpoint, home: Path, show: Callable[[str], None]) -> None:
    """Log in, and store the tokens. `show` is given the page that the person has to open."""
    oauth.require_encrypted(endpoint.url)
    with _Callback(endpoint.client.port, show) as callback:
        threading.Thread(target=callback.serve_forever, args=[0.05], daemon=True).start()
        try:
            login = anyio.run(
                oauth.authorize, endpoint, callback.address, callback.begin, callback.wait_for_code
            )
        except OAuthRegistrationError as error:
            raise Unreachable(
                f"{error}. If the server's owner gave you a client id, put it under `oauth`."
            ) from None
        except (OAuthFlowError, httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise Unreachable(f"The login failed: {str(error) or type(error).__name__}") from None
        finally:
            callback.shutdown()
    file = LoginFile(home, endpoint.url)
    with file.locked():
        file.write(login)
    logins.signal_file(home).touch(mode=0o600)


class _Callback(ThreadingHTTPServer):
    """Receives the browser when it comes back from the login page."""

    allow_reuse_address = sys.platform != "win32"  # There, it lets another program take the port.

    def __init__(self, port: int, show: Callable[[str], None]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/callback"
        self._show = show
        self._state = ""
        self._answer: dict[str, str] = {}

    async def begin(self, page: str) -> None:
        oauth.require_encrypted(page)
        self._state = dict(parse_qsl(page.partition("?")[2])).get("state", "")
        self._show(page)

    def accept(self, query: dict[str, str]) -> bool:
        """Take an answer if it is to this login, so that no stray request can end it."""
        state = query.get("state", "")
        if not state or not secrets.compare_digest(state.encode(), self._state.encode()):
            return False
        self._answer = query
        return True

    async def wait_for_code(self) -> AuthorizationCodeResult:
        deadline = anyio.current_time() + 60 * _MINUTES_TO_WAIT
        while not self._answer:
            if anyio.current_time() > deadline:
                raise Declined(f"Nobody logged in within {_MINUTES_TO_WAIT} minutes.")
            await anyio.sleep(0.05)
        if "code" not in self._answer:
            raise Declined(f"The login was refused: {self._answer.get('error', 'no code')!r}.")
        return AuthorizationCodeResult.model_validate(self._answer)


class _Handler(BaseHTTPRequestHandler):
    server: _Callback

    def do_GET(self) -> None:
        if not self.server.accept(dict(parse_qsl(urlsplit(self.path).query))):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"You can close this page. afterwit goes on in your terminal.\n")

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: the address holds the code."""
