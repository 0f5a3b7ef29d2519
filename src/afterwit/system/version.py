"""afterwit's version. Asking `importlib.metadata` would take longer than a whole hook."""

VERSION = "0.3.0"
