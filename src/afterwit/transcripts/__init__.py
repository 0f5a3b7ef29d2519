"""One reader for each host's transcripts, all to one kind of row. They only read, and a line at a time."""
