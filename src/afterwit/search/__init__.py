"""Ranking texts for a query, by keywords and by meaning."""
