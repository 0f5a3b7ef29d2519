"""A memory that is hard to poison, for the coding agent you already use."""
