"""The half of the gate that masks secrets. It loads much faster than the whole."""

from __future__ import annotations

from afterwit.screen import deobfuscate, secrets


def mask(text: str) -> str:
    return without_secrets(text)[0]


def secret_kinds(text: str) -> list[str]:
    return without_secrets(text)[1]


def without_secrets(text: str) -> tuple[str, list[str]]:
    found = secrets.find(text)
    if (plain := deobfuscate.plain(text)) != text:
        # A zero-width space can hide a token, or just its second half.
        behind = secrets.find(plain)
        if [plain[s.start : s.end] for s in behind] != [
            text[s.start : s.end] for s in found
        ] and behind:
            text, found = plain, behind
    for start, end, decoded in deobfuscate.encoded_runs(text):
        if not any(s.start < end and start < s.end for s in found[:100]) and (
            inside := secrets.find(decoded)
        ):
            found.append(secrets.Secret(start, end, inside[0].kind))
    return secrets.masked(text, found), [secret.kind for secret in secrets.merged(found)]
