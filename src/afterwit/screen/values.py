"""Telling a secret's value from a placeholder, a name or an ordinary word."""

from __future__ import annotations

import re

from afterwit.system.patterns import deferred

_MAX_CHECKED_LENGTH = 300  # Some of the patterns here are not linear in the value.

_PLACEHOLDER = deferred(
    r"^[$%<{\[(]|\$[{(]|\{\{"  # $TOKEN, <key>, {{ token }}
    r"|\.\.\.|…|\*\*\*|x{4}|X{4}"
    r"|(?i:^(?:your|my|some|the|an?)[-_]|[-_]here$|placeholder|redacted"
    r"|^change[-_]?me$|^replace[-_]?me$)"
)
# Base64 has slashes too, so a path must show itself by its root or by its extension.
_PATH_ROOT = (
    r"(?:[A-Za-z]:|~[a-z]*|\.{1,2}|\\)[\\/]"  # C:\, ~/, ../, \\server
    r"|/(?:home|root|etc|var|run|opt|srv|usr|tmp|mnt|media|private|app|data|workspaces?|Users"
    r"|Volumes|Library|Applications)/"
)
_FILE_PATH = (
    rf"(?:{_PATH_ROOT})[\w .@()\\/-]*"
    r"|(?:/(?:[A-Z]?[a-z0-9_.-]+|[A-Z_.]+))+/?"  # /vault/shop2, where each part is a plain name
    r"|[\w.@-]*[\\/][\w.@\\/-]*\.[a-z][a-z0-9]{1,5}(?::\d+)?"  # src/OAuth2Client.ts:42
    r"|[\w.-]+\.(?:json|ya?ml|toml|ini|cfg|conf|env|txt|md|xml|pem|key|crt|p8|p12|pfx|jks|kdbx|gpg)"
)
_CODE = deferred(
    r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"  # DB_PASSWORD
    r"|[A-Za-z_]\w*(?:\??\.[A-Za-z_]+\d?)+!?"  # settings.password
    r"|[A-Za-z_][\w.:]*[(\[<].*"  # getpass()
    r"|\w+://.*"  # op://shop/db
    r"|[a-z_]+:{1,2}[A-Za-z_/:.-]+"  # vault:shop/db
    r"|[\w.-]+(?:/[a-z_.-]+\d?)+/?"  # secrets/db
)
_TECHNICAL_TERM = deferred(
    r"(?i:(?:sha|md|aes|rsa|[hrep]s|ed|base|utf|argon|pbkdf|oauth|u?int|u|i|x|pkcs|v|k|s|ec)"
    r"[-#]?\d{1,5}(?:id|s)?"  # sha256, argon2id
    r"|1password"
    r"|\d{1,4}\+?-?(?:[a-z]{1,10})?"  # 12-character
    r"|\d{4}-\d\d-\d\d)"
    r"(?:-[a-z]{3,12})*"  # sha256-hashed
)
# Words that documentation and type annotations put where a password would stand.
_STAND_IN_WORDS = frozenset(
    """
    password passwd pass pwd pw secret token string str required optional none null nil true false
    undefined empty text value hidden bytes boolean bool number secretstr unset same see ask
    """.split()  # noqa: SIM905
)
_WORD_OR_NUMBER = r"(?:[a-z]+\d{0,2}|[A-Z]+\d{0,2}|\d{1,4})"
_JOINED_WORDS = rf"{_WORD_OR_NUMBER}(?:[-_./:]{_WORD_OR_NUMBER})+"


def is_token(value: str) -> bool:
    """Return whether a value with a provider's prefix is more than documentation's filler."""
    has_filler = re.search(r"(?i:x{8})|0{16}", value[:60])
    return not has_filler or len(set(value)) > 24


def is_token_with_random_tail(value: str) -> bool:
    """Return whether a value is a token, though its prefix also starts names (`sk-learn-…`)."""
    if not is_token(value):
        return False
    return bool(re.search(r"[A-Za-z0-9]{20}", value)) or is_random(value)


def is_literal(value: str) -> bool:
    """Return whether a value is neither a stand-in nor code.

    That is enough in a place where only a password can stand: there even a plain word is one.
    """
    if _is_placeholder(value) or value.lower() in _STAND_IN_WORDS:
        return False
    return not _CODE.fullmatch(value[:_MAX_CHECKED_LENGTH])


def is_password(value: str) -> bool:
    """Return whether a value is a password, in a place where an ordinary word could stand too.

    It takes a digit, a symbol or random letters.
    """
    if len(value) < 6 or not is_literal(value) or _TECHNICAL_TERM.fullmatch(value):
        return False
    without_emphasis = value.strip("*").rstrip("!")
    return bool(re.search(r"[0-9!@#$%^&*+=~]", without_emphasis)) or is_random(value)


def is_url_password(value: str) -> bool:
    """Return whether the value in `://user:value@host` is a real password."""
    if _is_placeholder(value) or value.lower() in _STAND_IN_WORDS:
        return False
    is_variable_name = re.fullmatch("[A-Z]+(?:_[A-Z]+)+", value)
    return not is_variable_name


def is_login_password(value: str) -> bool:
    """Return whether the value in `admin / value` is a password, and not a port or a path."""
    if value.isdigit() or "/" in value:
        return False
    return is_password(value) and not _is_joined_words(value)


def is_key(value: str) -> bool:
    """Return whether a value is a key, given that it is assigned to a name that says so."""
    if is_random(value):
        return True
    is_like_a_password = len(value) >= 8 and is_password(value)
    if is_like_a_password and not value.isdigit() and not _is_joined_words(value):
        return True
    if len(value) < 20 or not value.isalnum() or _is_placeholder(value):
        return False
    is_camel_case = re.fullmatch(r"[a-z]+(?:[A-Z][a-z]+)+", value)
    return not is_camel_case


def is_random(value: str) -> bool:
    """Return whether a value looks generated.

    It must be long, and either be hex or switch between digits, small letters and capitals more
    often than any name does.
    """
    if len(value) < 12 or _is_placeholder(value) or "://" in value:
        return False
    value = value[:_MAX_CHECKED_LENGTH]
    if re.fullmatch(r"[0-9a-fA-F-]{20,}", value):
        return True
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)
    if len(pieces) < 5:
        return False
    has_short_pieces = len(pieces) * 3 > len(value)
    letters_in_words = sum(len(piece) for piece in pieces if _could_be_a_word(piece))
    has_few_words = letters_in_words < 0.6 * len(value)
    return (has_short_pieces or has_few_words) and not _is_joined_words(value)


def is_long_and_random(value: str) -> bool:
    return len(value) >= 16 and is_random(value)


def _is_placeholder(value: str) -> bool:
    """Return whether a value is a stand-in such as `<your-key>`, `${TOKEN}` or `aaaa`.

    The path of the file that holds a secret stands in for it too.
    """
    if len(set(value)) <= 2:
        return True
    value = value[:_MAX_CHECKED_LENGTH]
    return bool(_PLACEHOLDER.search(value) or re.fullmatch(_FILE_PATH, value))


def _could_be_a_word(piece: str) -> bool:
    return len(piece) > 2 and bool(re.search("(?i)[aeiouy]", piece))


def _is_joined_words(value: str) -> bool:
    """Return whether a value is a name such as `user-profile-v2`."""
    return bool(re.fullmatch(_JOINED_WORDS, value))
