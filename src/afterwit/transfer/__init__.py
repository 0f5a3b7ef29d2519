"""Importing other tools' memories, and exporting JSON Lines. Start reading at `service.py`."""
