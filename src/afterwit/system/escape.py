"""Making visible the characters that would hide text from a person, or act on a terminal."""

from __future__ import annotations

import re

UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\U000e0000-\U000e007f]"
)


def spelled_out(text: str) -> str:
    return UNSAFE.sub(lambda character: ascii(character[0])[1:-1], text.replace("\r\n", "\n"))
