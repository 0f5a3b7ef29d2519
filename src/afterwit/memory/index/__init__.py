"""The caches that answer reads: a keyword index, and vectors."""
