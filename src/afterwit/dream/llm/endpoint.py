"""Asking an OpenAI-compatible endpoint."""

from __future__ import annotations

import json
import os
from typing import Any

import anyio
import httpx2

from afterwit.config.settings import DreamOptions
from afterwit.dream.llm.reply import NotAsked, Reply, excerpt
from afterwit.system.errors import BadModel
from afterwit.system.version import VERSION
from afterwit.transcripts.rows import texts_in

KEY_VARIABLE = "AFTERWIT_DREAM_API_KEY"
_MAX_BODY_BYTES = 4_000_000


def ask(options: DreamOptions, instructions: str, question: str) -> Reply:
    """Send one chat completion request, and return the reply."""
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
    try:
        status, body = anyio.run(_post, options, {"model": options.model, "messages": messages})
    except TimeoutError:
        raise BadModel(f"The endpoint gave no answer in {options.seconds} seconds.") from None
    except (httpx2.ConnectError, httpx2.InvalidURL) as error:
        raise NotAsked(f"The endpoint could not be reached: {excerpt(str(error))}.") from None
    except httpx2.HTTPError as error:
        raise BadModel(f"The endpoint broke off: {excerpt(str(error))}.") from None
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        answer = None
    if status >= 300 or not isinstance(answer, dict) or answer.get("error"):
        raise NotAsked(f"The endpoint answered {status}: {_error_text(answer, body)}.")
    try:
        return _reply(answer)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise BadModel(
            f"The endpoint's answer is no chat completion: {excerpt(body[:300])}."
        ) from None


async def _post(options: DreamOptions, request: object) -> tuple[int, str]:
    """Post a request, and return the status and the body of the response.

    No redirect is followed: the notes and the key go to the address that was named, and no other.
    """
    url = httpx2.URL(options.url)
    base_path = url.path.rstrip("/").removesuffix("/chat/completions")
    url = url.copy_with(path=f"{base_path}/chat/completions")
    headers = {"User-Agent": f"afterwit/{VERSION}"}
    key = _api_key()
    if key:
        headers["Authorization"] = f"Bearer {key}"
        if "api-version" in url.params:  # Azure's name for it.
            headers["api-key"] = key
    body = bytearray()
    # One deadline for it all: a timeout for each read would let a slow server take for ever.
    with anyio.fail_after(options.seconds):
        async with (
            httpx2.AsyncClient(timeout=None) as client,
            client.stream("POST", url, json=request, headers=headers) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MAX_BODY_BYTES:
                    raise BadModel(f"The endpoint's answer is over {_MAX_BODY_BYTES:,} bytes.")
    return response.status_code, body.decode(errors="replace")


def _reply(answer: Any) -> Reply:
    choice = answer["choices"][0]
    usage = answer.get("usage") or {}
    tokens = usage.get("total_tokens")
    if not tokens:
        tokens = usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0)
    text = texts_in(choice["message"]["content"])
    return Reply(text, int(tokens), is_cut_short=choice.get("finish_reason") == "length")


def _error_text(answer: object, body: str) -> str:
    """Return what an endpoint gave as its reason for failing, without the API key."""
    error = answer.get("error") if isinstance(answer, dict) else None
    if isinstance(error, dict):
        error = error.get("message") or str(error)
    text = str(error or body)
    key = _api_key()
    if key:
        text = text.replace(key, "<key>")
    return excerpt(text[:300])


def _api_key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()
