"""Other tools' memories in, and JSON Lines out. Start reading at `operations.py`."""
