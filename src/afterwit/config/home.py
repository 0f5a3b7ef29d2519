"""Where afterwit's own folder is. The tool hook asks, and has no time to load pathlib."""

import os

STATE_FILE = "state.db"


def home_folder() -> str:
    return os.path.expanduser(os.environ.get("AFTERWIT_HOME") or "~/.afterwit")  # noqa: PTH111
