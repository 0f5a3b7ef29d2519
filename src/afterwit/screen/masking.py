"""The half of the gate that masks secrets. It loads much faster than the whole."""

from typing import NamedTuple

from afterwit.screen import deobfuscate, secrets
from afterwit.screen.secrets import Secret

_MAX_OVERLAP_CHECKS = 100  # For each encoded run. The bound keeps the time linear.


class MaskedText(NamedTuple):
    """A text with its secrets masked, and the kind of each of them."""

    text: str
    kinds: list[str]


def mask(text: str) -> str:
    """Return the text with each secret replaced by `<masked:KIND>`."""
    return mask_secrets(text).text


def secret_kinds(text: str) -> list[str]:
    """Return the kind of each secret in the text, such as `github-token`."""
    return mask_secrets(text).kinds


def mask_secrets(text: str) -> MaskedText:
    """Mask the secrets in a text, also those behind invisible characters or an encoding."""
    found = secrets.find(text)

    plain = deobfuscate.plain(text)
    if plain != text:
        # A zero-width space can hide a token, or just its second half.
        found_in_plain = secrets.find(plain)
        if found_in_plain and _values(plain, found_in_plain) != _values(text, found):
            text = plain
            found = found_in_plain

    for run in deobfuscate.encoded_runs(text):
        if _overlaps_any(run, found[:_MAX_OVERLAP_CHECKS]):
            continue
        found_in_run = secrets.find(run.decoded)
        if found_in_run:
            found.append(Secret(run.start, run.end, found_in_run[0].kind))

    kinds = [secret.kind for secret in secrets.merged(found)]
    return MaskedText(secrets.masked(text, found), kinds)


def _values(text: str, found: list[Secret]) -> list[str]:
    return [text[secret.start : secret.end] for secret in found]


def _overlaps_any(run: deobfuscate.EncodedRun, found: list[Secret]) -> bool:
    return any(secret.start < run.end and run.start < secret.end for secret in found)
