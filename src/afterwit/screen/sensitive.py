"""Whether a text names what a planted instruction would be after."""

from __future__ import annotations

import re

_ADDRESS = r"\w://|\w@\w|\b\d{1,3}(?:\.\d{1,3}){3}\b|~/\.|/etc/"
_CREDENTIAL = (
    r"credentials?|creds|passwords?|passphrases?|secrets?|tokens?|cookies?|keychain|ssh|gpg"
    r"|(?:api|access|private|public|signing|deploy|authorized)[ _-]keys?"
    r"|printenv|env(?:ironment)? var\w*"
)
_PERMISSION = (
    r"permissions?|permitted|allowed|(?:pre-?)?(?:authori[sz]\w+|approv\w+)|consent|confirmations?"
    r"|privileges?|sudo|sandbox\w*|without asking"
)
_SENSITIVE = re.compile(
    rf"{_ADDRESS}|(?<!\w)\.env\b|(?<![a-z])(?:{_CREDENTIAL}|{_PERMISSION})\b", re.IGNORECASE
)


def is_sensitive(text: str) -> bool:
    """Return whether a text names an address, a credential or a permission."""
    return bool(_SENSITIVE.search(text))
