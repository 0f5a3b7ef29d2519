"""The gate: pure functions from text to findings, in time linear in the text."""
