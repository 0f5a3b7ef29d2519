"""Undo: what each turn changed in a project folder, kept in a private git store."""
