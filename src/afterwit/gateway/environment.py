"""The variables that a server inherits. Any other may hold a credential, whatever it is called."""

from __future__ import annotations

import os

_HARMLESS = {
    *("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER", "LD_LIBRARY_PATH"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "TZ"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"),
    *("DISPLAY", "WAYLAND_DISPLAY"),
    *("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE", "NO_PROXY"),
    # Windows.
    *("APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "USERNAME", "USERPROFILE", "TEMP", "TMP"),
    *("COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE", "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR"),
    *("PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432"),
}
_PROXIES = ("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY")


def inherited() -> dict[str, str]:
    """Return the part of this process's environment that every server gets."""
    return {name: value for name, value in os.environ.items() if _is_harmless(name, value)}


def _is_harmless(name: str, value: str) -> bool:
    if name.upper() in _PROXIES:
        return "@" not in value  # What stands before it is a login.
    return name.upper() in _HARMLESS
