"""The OAuth logins to HTTP servers: a file for each address, which only its owner can read."""

from __future__ import annotations

import hashlib
import json
import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.system import files
from afterwit.system.errors import BadState
from afterwit.system.locking import locked

_VERSION = 1
_FOLDER = "logins"
_SECONDS_EARLY = 10  # So that a token does not expire on its way.


class Login(NamedTuple):
    """One login. Each table is the JSON document that OAuth defines."""

    tokens: dict[str, Any]
    expires_at: float | None
    client: dict[str, Any]
    authorization_server: dict[str, Any] | None
    protected_resource: dict[str, Any] | None

    @property
    def access_token(self) -> str:
        return str(self.tokens["access_token"])

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and time.time() > self.expires_at - _SECONDS_EARLY


class LoginFile:
    """Where the login to one address is kept. No other address is ever sent its tokens."""

    def __init__(self, home: Path, url: str) -> None:
        self._home = home
        self._path = home / _FOLDER / f"{hashlib.sha256(url.encode()).hexdigest()[:32]}.json"

    def read(self) -> Login | None:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > _VERSION:
                raise BadState(f"{self._path} is of a newer afterwit. Upgrade this one.")
            login = Login(*(stored[field] for field in Login._fields))
            return login if login.access_token else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None  # A new login mends a damaged file.

    def locked(self) -> AbstractContextManager[int]:
        """Hold the lock that a change needs: a refresh token may be good for only one use."""
        files.private_folder(self._home, _FOLDER)
        return locked(self._path.with_suffix(".lock"))

    def write(self, login: Login) -> None:
        text = json.dumps({"version": _VERSION, **login._asdict()}, indent=2)
        if self._path.exists():
            self._path.chmod(0o600)
        files.replace(self._path, text.encode(), new_mode=0o600)

    def delete(self) -> bool:
        """Forget the login. Return whether there was one."""
        if not self._path.exists():
            return False
        with self.locked():
            self._path.unlink(missing_ok=True)
        return True


def signal_file(home: Path) -> Path:
    """Return the file that a new login touches, and that running sessions watch."""
    return home / _FOLDER / "last-login"
