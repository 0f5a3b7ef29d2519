"""Tidying the memory.

Rules and a model propose operations, code checks each, and one commit makes them all.
"""
