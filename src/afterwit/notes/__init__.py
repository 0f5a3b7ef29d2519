"""The Markdown format: text to notes, and edits that touch no other byte."""
