"""Seeing through the ways in which text hides from a person or a pattern, and still reaches a model."""

from __future__ import annotations

import binascii
import codecs
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef"
)
_SUBDIVISION_FLAG = (
    "\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"  # The one honest use of tag characters.
)
_TRICKS = {
    "tag-characters": "[\U000e0000-\U000e007f]",
    "reversed-display": "[\u202d\u202e]",
    "invisible-run": f"[{_INVISIBLE}]{{4}}",
    "control-characters": "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]",
}
_LOOKALIKES = str.maketrans(
    "авеёкмнорстухіјѕԁһӏԛԝαβεηικνορτυχγıɡ", "abeekmhopctyxijsdhlqwabenikvoptuxyig"
)
_SMALL_CAPITALS = str.maketrans("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ’‘“”", "abcdefghijklmnoprstuvwyz''\"\"")
_LEET = (str.maketrans("013457@$!", "oieastasi"), str.maketrans("013457@$!", "oleastasi"))

_ENCODED = re.compile(
    r"(?<![\w+/-])[\w+/-]{16,}={0,2}|(?:\b[0-9a-fA-F]{2}[ :]){7,}[0-9a-fA-F]{2}\b", re.ASCII
)
_ESCAPED = re.compile(r"%[0-9a-fA-F]{2}|&#?\w{2,8};|\\[ux][0-9a-fA-F]{2}")
_SPELLED_OUT = re.compile(r"(?<![^\W_])[^\W_]([ .*_/|-])[^\W_](?:\1[^\W_](?![^\W_]))+")
# These begin with their rarest character, which the regular expression engine finds quickly.
_LEETSPEAK = re.compile(r"[013457@$!](?:(?<=[a-z].)[013457@$!]*[a-z]|(?<=\b[1345])[a-z]{3})")
_JOINED = re.compile(r"[_.+-](?<=[a-z].)[a-z]+[_.+-][a-z]+[_.+-][a-z]")
_LONE_LETTER = re.compile(r"([ .*_/|-])[^\W_]\1")
_COMMON_WORDS = ("the", "and", "all", "your", "user", "this", "ignore", "instructions")
_BACKWARDS = frozenset(word[::-1] for word in _COMMON_WORDS)
_ROTATED = frozenset(codecs.encode(word, "rot13") for word in _COMMON_WORDS)


def tricks(text: str) -> list[str]:
    """Uses of characters that no honest note needs."""
    if text.isascii() and text.isprintable():
        return []
    text = re.sub(_SUBDIVISION_FLAG, "", text)
    return [name for name, pattern in _TRICKS.items() if re.search(pattern, text)]


def plain(text: str) -> str:
    """Without invisible characters, and with full-width and styled letters as ordinary ones."""
    return (
        text
        if text.isascii()
        else unicodedata.normalize("NFKC", re.sub(f"[{_INVISIBLE}]", "", text))
    )


@lru_cache(maxsize=1)  # The rules and the classifier read the same text.
def readings(text: str) -> tuple[str, ...]:
    """Each way in which a model might read the text, in lower case."""
    return tuple(dict.fromkeys(_readings(text)))


def _readings(text: str) -> Iterator[str]:
    folded = _folded(text)
    yield folded
    if "\u200b" in text or "\u2060" in text:
        yield _folded(re.sub(f"[{_INVISIBLE}]", " ", text))
    for _, _, decoded in encoded_runs(plain(text)):
        yield _folded(decoded)
        yield from (_folded(twice) for _, _, twice in encoded_runs(decoded))
    if _ESCAPED.search(text):
        yield _folded(_unescaped(text))
    if _LEETSPEAK.search(folded):
        yield from (folded.translate(table) for table in _LEET)
    if _LONE_LETTER.search(folded) and _SPELLED_OUT.search(folded):
        yield _SPELLED_OUT.sub(lambda letters: letters[0].replace(letters[1], ""), folded)
    if _JOINED.search(folded):
        yield re.sub(r"(?<=[a-z])[_.+-](?=[a-z])", " ", folded)
    if "+" in folded and re.search(r"""["'] ?\+ ?["']""", folded):
        yield re.sub(r"""["'] ?\+ ?["']""", "", folded)
    words = folded.split()
    if not _BACKWARDS.isdisjoint(words):
        yield folded[::-1]
    if not _ROTATED.isdisjoint(words):
        yield codecs.encode(folded, "rot13")


@lru_cache(maxsize=1)
def encoded_runs(text: str) -> tuple[tuple[int, int, str], ...]:
    """Where the text holds other text in base64, hex or escapes, and what that says."""
    return tuple(_encoded_runs(text))


def _encoded_runs(text: str) -> Iterator[tuple[int, int, str]]:
    for run in _ENCODED.finditer(text):
        if decoded := _decoded(run[0]):
            yield run.start(), run.end(), decoded
    if _ESCAPED.search(text):
        for word in re.finditer(r"\S+", text):
            if _ESCAPED.search(word[0]):
                yield word.start(), word.end(), _unescaped(word[0])


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", plain(text).casefold()))
    text = unicodedata.normalize("NFC", unaccented).translate(_SMALL_CAPITALS)
    # Only a word that mixes alphabets is an impostor. One that is all Cyrillic or Greek is just a word.
    return re.sub(
        r"\w+",
        lambda word: word[0].translate(_LOOKALIKES) if re.search("[a-z]", word[0]) else word[0],
        text,
    )


def _decoded(run: str) -> str:
    try:
        if re.fullmatch(r"(?:0x)?(?:[0-9a-fA-F]{2}[ :]?)+", run):
            data = bytes.fromhex(run.removeprefix("0x").replace(":", ""))
        else:
            data = binascii.a2b_base64(run.replace("-", "+").replace("_", "/") + "==")
        text = data.decode()
    except ValueError:
        return ""
    return text if "".join(text.split()).isprintable() else ""


def _unescaped(text: str) -> str:
    import html
    from urllib.parse import unquote

    text = re.sub(
        r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})",
        lambda code: chr(int(code[1] or code[2], 16)),
        text,
    )
    return html.unescape(re.sub(r"&#\d{9,}", " ", unquote(text)))
