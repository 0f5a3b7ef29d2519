"""afterwit's version. Asking `importlib.metadata` would take longer than a whole hook."""

VERSION = "0.2.0"
