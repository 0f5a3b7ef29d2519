"""The commands, by what they are for. Each parses, calls one operation, and prints."""
