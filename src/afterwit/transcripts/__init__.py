"""One reader for each host's transcripts, all giving the same kind of row.

They only read, and a line at a time.
"""
