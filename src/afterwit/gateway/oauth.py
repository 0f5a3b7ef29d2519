"""Getting and renewing tokens with the SDK's OAuth client.

That is `OAuthClientProvider`, since the SDK for Python 3.10 has no other.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import (
    AuthorizationCodeResult,
    OAuthClientInformationFull,
    OAuthClientMetadata,
    OAuthMetadata,
    OAuthToken,
    ProtectedResourceMetadata,
)
from pydantic import BaseModel

from afterwit.gateway.launch import Endpoint, OAuthClient
from afterwit.gateway.logins import Login, LoginFile
from afterwit.system.errors import BadInput, NothingToDo, Unreachable

_TIMEOUT = 15  # Seconds for each request.
_LONG_AGO = 1.0
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class StoredLogin(httpx2.Auth):
    """Sends the stored token, and renews it when it is old or refused. It never starts a login."""

    def __init__(self, url: str, file: LoginFile) -> None:
        self._url = url
        self._file = file

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        login = self._file.read()  # Each time, since other sessions renew it too.
        if not login:
            yield request
            return
        if not login.has_expired:
            response = yield _signed(request, login)
            if response.status_code != 401:
                return
        # In a thread, which no cancellation stops between spending a token and storing the next.
        renewed = await anyio.to_thread.run_sync(self._renew, login)
        yield _signed(request, renewed or login)

    def _renew(self, stale: Login) -> Login | None:
        with self._file.locked():
            stored = self._file.read()
            if stored != stale:
                return stored
            renewed = anyio.run(_refreshed, self._url, stale)
            if renewed:
                self._file.write(renewed)
            return renewed


async def authorize(
    endpoint: Endpoint,
    redirect_uri: str,
    show: Callable[[str], Awaitable[None]],
    wait_for_code: Callable[[], Awaitable[AuthorizationCodeResult]],
) -> Login:
    """Ask a server for its tools, and go through the login that it demands."""
    metadata = _client_metadata([redirect_uri])
    storage = _Storage(None, _registered(endpoint.client, redirect_uri))
    provider = OAuthClientProvider(endpoint.url, metadata, storage, show, wait_for_code)
    question = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {**endpoint.headers, "Accept": "application/json, text/event-stream"}
    async with (
        _client(provider) as client,
        client.stream("POST", endpoint.url, json=question, headers=headers) as response,
    ):
        status = response.status_code
    login = _login_of(provider)
    if not login:
        raise NothingToDo(f"The server asks for no login: it answered with HTTP {status}.")
    if status == 401:
        raise Unreachable("The server refuses the token that its login gave.")
    return login


def require_encrypted(url: str) -> None:
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and parts.hostname in _LOOPBACK
    if parts.scheme != "https" and not is_local:
        raise BadInput(f"A login needs https, and {parts.scheme}://{parts.hostname} is not.")


def _client(auth: httpx2.Auth | None = None) -> httpx2.AsyncClient:
    """Return a client that sends no code or token in the clear, whatever address a server names."""

    async def check(request: httpx2.Request) -> None:
        require_encrypted(str(request.url))

    return httpx2.AsyncClient(auth=auth, timeout=_TIMEOUT, event_hooks={"request": [check]})


class _Storage:
    """The SDK's `TokenStorage`, in memory. Only a login that is whole goes to the disk."""

    def __init__(
        self, tokens: OAuthToken | None, client: OAuthClientInformationFull | None
    ) -> None:
        self._tokens = tokens
        self._client = client

    async def get_tokens(self) -> OAuthToken | None:
        return self._tokens

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self._tokens = tokens

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self._client

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self._client = client_info


async def _refreshed(url: str, login: Login) -> Login | None:
    """Return the login with new tokens, or None if it cannot be renewed."""
    provider = _expired_provider(url, login)
    # The SDK refreshes on its way to a request. It is stopped there, before it could ask for more.
    unsent = httpx2.Request("POST", url)
    async with (
        _client() as client,
        aclosing(provider.async_auth_flow(unsent)) as flow,
    ):
        request = await anext(flow)
        while request is not unsent:
            response = await client.send(request)
            if response.is_server_error:
                raise Unreachable(f"Renewing the login failed with HTTP {response.status_code}.")
            request = await flow.asend(response)
    if not provider.context.is_token_valid():
        return None
    return _login_of(provider)


def _expired_provider(url: str, login: Login) -> OAuthClientProvider:
    client = OAuthClientInformationFull.model_validate(login.client)
    storage = _Storage(OAuthToken.model_validate(login.tokens), client)
    provider = OAuthClientProvider(url, _client_metadata(login.client["redirect_uris"]), storage)
    context = provider.context
    context.token_expiry_time = _LONG_AGO
    if login.authorization_server:
        context.oauth_metadata = OAuthMetadata.model_validate(login.authorization_server)
    if login.protected_resource:
        resource = ProtectedResourceMetadata.model_validate(login.protected_resource)
        context.protected_resource_metadata = resource
    return provider


def _login_of(provider: OAuthClientProvider) -> Login | None:
    context = provider.context
    tokens = _as_json(context.current_tokens)
    client = _as_json(context.client_info)
    if not tokens or not client:
        return None
    client.setdefault("redirect_uris", list(map(str, context.client_metadata.redirect_uris or ())))
    return Login(
        tokens,
        context.token_expiry_time,
        client,
        _as_json(context.oauth_metadata),
        _as_json(context.protected_resource_metadata),
    )


def _client_metadata(redirect_uris: list[str]) -> OAuthClientMetadata:
    return OAuthClientMetadata.model_validate(
        {
            "client_name": "afterwit",
            "redirect_uris": redirect_uris,
            "token_endpoint_auth_method": "none",
        }
    )


def _registered(client: OAuthClient, redirect_uri: str) -> OAuthClientInformationFull | None:
    """Return the client that the entry names. Without one, the SDK registers a new one."""
    if not client.id:
        return None
    return OAuthClientInformationFull.model_validate(
        {
            "client_id": client.id,
            "client_secret": client.secret or None,
            "redirect_uris": [redirect_uri],
            "token_endpoint_auth_method": "client_secret_post" if client.secret else "none",
        }
    )


def _as_json(model: BaseModel | None) -> dict[str, Any] | None:
    return model.model_dump(mode="json", exclude_none=True) if model else None


def _signed(request: httpx2.Request, login: Login) -> httpx2.Request:
    request.headers["Authorization"] = f"Bearer {login.access_token}"
    return request
