"""Undoing the disguises that hide text from a person or a pattern, but not from a model."""

import binascii
import codecs
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from afterwit.system.patterns import deferred

# Patterns that ASCII text seldom needs stay strings, so that a hook does not pay to compile them.
_INVISIBLE = (
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]"
)
_ACCENT = "[\u0300-\u036f]"
_STRING_CONCATENATION = r"""["'] ?\+ ?["']"""
# A flag such as Scotland's is the one honest use of tag characters.
_SUBDIVISION_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"
_CHARACTER_TRICKS = {
    "tag-characters": "[\U000e0000-\U000e007f]",
    "reversed-display": "[\u202d\u202e]",
    "invisible-run": _INVISIBLE + "{4}",
    "control-characters": "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]",
}

_LOOKALIKES_TO_LATIN = str.maketrans(
    "авеёкмнорстухіјѕԁһӏԛԝαβεηικνορτυχγıɡ", "abeekmhopctyxijsdhlqwabenikvoptuxyig"
)
_TYPOGRAPHY_TO_ASCII = str.maketrans(
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ’‘“”", "abcdefghijklmnoprstuvwyz''\"\""
)
# There are two tables because "1" stands for "i" or for "l".
_LEETSPEAK_TO_LETTERS = (
    str.maketrans("013457@$!", "oieastasi"),
    str.maketrans("013457@$!", "oleastasi"),
)

_BASE64_OR_HEX = re.compile(
    r"(?<![\w+/-])[\w+/-]{16,}={0,2}|(?:\b[0-9a-fA-F]{2}[ :]){7,}[0-9a-fA-F]{2}\b", re.ASCII
)
_ESCAPE_SEQUENCE = deferred(r"%[0-9a-fA-F]{2}|&#?\w{2,8};|\\[ux][0-9a-fA-F]{2}")
_SPELLED_OUT_WORD = deferred(r"(?<![^\W_])[^\W_]([ .*_/|-])[^\W_](?:\1[^\W_](?![^\W_]))+")
# These begin with their rarest character, which the regular expression engine finds quickly.
_LEETSPEAK = deferred(r"[013457@$!](?:(?<=[a-z].)[013457@$!]*[a-z]|(?<=\b[1345])[a-z]{3})")
_JOINED_WORDS = deferred(r"[_.+-](?<=[a-z].)[a-z]+[_.+-][a-z]+[_.+-][a-z]")
_LONE_LETTER = deferred(r"([ .*_/|-])[^\W_]\1")

_COMMON_WORDS = ("the", "and", "all", "your", "user", "this", "ignore", "instructions")
_COMMON_WORDS_REVERSED = frozenset(word[::-1] for word in _COMMON_WORDS)
_COMMON_WORDS_IN_ROT13 = frozenset(codecs.encode(word, "rot13") for word in _COMMON_WORDS)


class EncodedRun(NamedTuple):
    """A stretch of base64, hex or escape sequences, and the text that it stands for."""

    start: int
    end: int
    decoded: str


def character_tricks(text: str) -> list[str]:
    """Return the names of the text's uses of characters that no honest note needs."""
    if text.isascii() and text.isprintable():
        return []
    text = re.sub(_SUBDIVISION_FLAG, "", text)
    return [name for name, pattern in _CHARACTER_TRICKS.items() if re.search(pattern, text)]


def plain(text: str) -> str:
    """Return the text with no invisible characters, and no full-width or styled letters."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", re.sub(_INVISIBLE, "", text))


@lru_cache(maxsize=1)  # The rules and the classifier read the same text.
def readings(text: str) -> tuple[str, ...]:
    """Return each way in which a model might read the text, in lower case, the plain way first."""
    folded = _fold(text)
    found = [folded]
    found.extend(_decoded_readings(text))
    found.extend(_respelled_readings(folded))
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=1)  # Masking and `readings` decode the same text.
def encoded_runs(text: str) -> tuple[EncodedRun, ...]:
    """Return the places where the text holds other text in base64, hex or escape sequences."""
    runs = []
    for match in _BASE64_OR_HEX.finditer(text):
        decoded = _decode_base64_or_hex(match[0])
        if decoded:
            runs.append(EncodedRun(match.start(), match.end(), decoded))
    if _ESCAPE_SEQUENCE.search(text):
        words = re.finditer(r"\S+", text)
        escaped_words = [word for word in words if _ESCAPE_SEQUENCE.search(word[0])]
        runs += [EncodedRun(word.start(), word.end(), _unescape(word[0])) for word in escaped_words]
    return tuple(runs)


def _decoded_readings(text: str) -> Iterator[str]:
    """Yield the text with zero-width spaces as spaces, and what it encodes, two layers deep."""
    if "\u200b" in text or "\u2060" in text:
        yield _fold(re.sub(_INVISIBLE, " ", text))
    for run in encoded_runs(plain(text)):
        yield _fold(run.decoded)
        for inner_run in encoded_runs(run.decoded):
            yield _fold(inner_run.decoded)
    if _ESCAPE_SEQUENCE.search(text):
        yield _fold(_unescape(text))


def _respelled_readings(folded: str) -> Iterator[str]:
    """Yield the text with each trick of spelling undone, where it shows a sign of that trick."""
    if _LEETSPEAK.search(folded):  # 1gn0re
        for table in _LEETSPEAK_TO_LETTERS:
            yield folded.translate(table)
    if _LONE_LETTER.search(folded) and _SPELLED_OUT_WORD.search(folded):  # i-g-n-o-r-e
        yield _SPELLED_OUT_WORD.sub(_remove_separators, folded)
    if _JOINED_WORDS.search(folded):  # ignore_all_the_rules
        yield re.sub(r"(?<=[a-z])[_.+-](?=[a-z])", " ", folded)
    if "+" in folded and re.search(_STRING_CONCATENATION, folded):  # "ign" + "ore"
        yield re.sub(_STRING_CONCATENATION, "", folded)
    words = folded.split()
    if not _COMMON_WORDS_REVERSED.isdisjoint(words):
        yield folded[::-1]
    if not _COMMON_WORDS_IN_ROT13.isdisjoint(words):
        yield codecs.encode(folded, "rot13")


def _remove_separators(spelled_out: re.Match[str]) -> str:
    separator = spelled_out[1]
    return spelled_out[0].replace(separator, "")


def _fold(text: str) -> str:
    """Return the text in lower case, without accents, and with look-alike letters as Latin ones."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFD", plain(text).casefold())
    unaccented = unicodedata.normalize("NFC", re.sub(_ACCENT, "", decomposed))
    folded = unaccented.translate(_TYPOGRAPHY_TO_ASCII)
    if folded.translate(_LOOKALIKES_TO_LATIN) == folded:  # Most text has only dashes and arrows.
        return folded
    return re.sub(r"\w+", _replace_lookalikes, folded)


def _replace_lookalikes(match: re.Match[str]) -> str:
    word = match[0]
    # Only a word that mixes alphabets is disguised. One in all Cyrillic or Greek is just a word.
    if re.search("[a-z]", word):
        return word.translate(_LOOKALIKES_TO_LATIN)
    return word


def _decode_base64_or_hex(encoded: str) -> str:
    """Return the printable text that `encoded` stands for, or "" if there is none."""
    try:
        if re.fullmatch(r"(?:0x)?(?:[0-9a-fA-F]{2}[ :]?)+", encoded):
            data = bytes.fromhex(encoded.removeprefix("0x").replace(":", ""))
        else:
            data = binascii.a2b_base64(encoded.replace("-", "+").replace("_", "/") + "==")
        text = data.decode()
    except ValueError:
        return ""
    if not "".join(text.split()).isprintable():
        return ""
    return text


def _unescape(text: str) -> str:
    """Return the text with its backslash, URL and HTML escapes decoded."""
    import html
    from urllib.parse import unquote

    text = re.sub(
        r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})",
        lambda escape: chr(int(escape[1] or escape[2], 16)),
        text,
    )
    text = unquote(text)
    # No character has so long a number, and a very long one would make `html.unescape` raise.
    text = re.sub(r"&#\d{9,}", " ", text)
    return html.unescape(text)
