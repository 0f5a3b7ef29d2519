"""Telling a secret's value from a placeholder, a name or an ordinary word."""

from __future__ import annotations

import re

_PLACEHOLDER = re.compile(
    r"^[$%<{\[(]|\$[{(]|\{\{|\.\.\.|…|\*\*\*|x{4}|X{4}|^(?:\.{0,2}|~)(?:/(?:[A-Z]?[a-z0-9_.-]+|[A-Z_.]+))+/?$"
    r"|(?i:^(?:your|my|some|the|an?)[-_]|[-_]here$|placeholder|redacted|^change[-_]?me$|^replace[-_]?me$)"
)
_CODE = re.compile(
    r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Za-z_]\w*(?:\??\.[A-Za-z_]+\d?)+!?|[A-Za-z_][\w.:]*[(\[<].*|\w+://.*"
    r"|[a-z_]+:{1,2}[A-Za-z_/:.-]+|[\w.-]+(?:/[a-z_.-]+\d?)+/?"
)
_TERM = re.compile(
    r"(?i:(?:sha|md|aes|rsa|[hrep]s|ed|base|utf|argon|pbkdf|oauth|u?int|u|i|x|pkcs|v|k|s|ec)[-#]?\d{1,5}(?:id|s)?"
    r"|1password"
    r"|\d{1,4}\+?-?(?:[a-z]{1,10})?|\d{4}-\d\d-\d\d)(?:-[a-z]{3,12})*"
)
_WORDS_FOR_ONE = frozenset(
    """password passwd pass pwd pw secret token string str required optional none null nil true false undefined empty
    text value hidden bytes boolean bool number secretstr unset same see ask""".split()  # noqa: SIM905
)


def _is_real(value: str) -> bool:
    """Not a stand-in such as `<your-key>` or `${TOKEN}`."""
    return not _PLACEHOLDER.search(value[:300]) and len(set(value)) > 2


def is_token(value: str) -> bool:
    """After a provider's prefix, anything but the filler that documentation puts there."""
    return not re.search(r"(?i:x{8})|0{16}", value[:60]) or len(set(value)) > 24


def is_literal(value: str) -> bool:
    """In a place where only a password can stand, even a plain word is one."""
    return (
        _is_real(value) and value.lower() not in _WORDS_FOR_ONE and not _CODE.fullmatch(value[:300])
    )


def is_password(value: str) -> bool:
    """Where an ordinary word could stand too, it takes a digit or a symbol."""
    has_more_than_letters = re.search(r"[0-9!@#$%^&*+=~]", value.strip("*").rstrip("!"))
    return (
        len(value) >= 6
        and is_literal(value)
        and not _TERM.fullmatch(value)
        and bool(has_more_than_letters or is_random(value))
    )


def is_random(value: str) -> bool:
    """Long, and switching between digits, small and capital letters more often than any name does."""
    if len(value) < 12 or not _is_real(value) or "://" in value:
        return False
    value = value[:300]
    if re.fullmatch(r"[0-9a-fA-F-]{20,}", value):
        return True
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)
    wordlike = sum(
        len(piece) for piece in pieces if len(piece) > 2 and re.search("(?i)[aeiouy]", piece)
    )
    return (
        len(pieces) >= 5
        and (len(pieces) * 3 > len(value) or wordlike < 0.6 * len(value))
        and not _is_words(value)
    )


def _is_words(value: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?:[a-z]+\d{0,2}|[A-Z]+\d{0,2}|\d{1,4})(?:[-_./:](?:[a-z]+\d{0,2}|[A-Z]+\d{0,2}|\d{1,4}))+",
            value,
        )
    )


def is_key(value: str) -> bool:
    """Assigned to a name that says it is a key."""
    return (
        is_random(value)
        or (len(value) >= 8 and is_password(value) and not value.isdigit() and not _is_words(value))
        or (
            len(value) >= 20
            and value.isalnum()
            and _is_real(value)
            and not re.fullmatch(r"[a-z]+(?:[A-Z][a-z]+)+", value)
        )
    )


def has_random_tail(value: str) -> bool:
    """For a prefix that also starts ordinary names (`sk-learn-…`, `hf_hub_…`)."""
    return is_token(value) and bool(re.search(r"[A-Za-z0-9]{20}", value) or is_random(value))


def is_url_password(value: str) -> bool:
    return (
        _is_real(value)
        and value.lower() not in _WORDS_FOR_ONE
        and not re.fullmatch("[A-Z]+(?:_[A-Z]+)+", value)
    )


def is_login_password(value: str) -> bool:
    """The second half of `admin / …`, where a port or a path could stand too."""
    return is_password(value) and not value.isdigit() and "/" not in value and not _is_words(value)


def is_long_and_random(value: str) -> bool:
    return len(value) >= 16 and is_random(value)
