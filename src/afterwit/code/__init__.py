"""The index of a project's code."""
