"""Where an entry came from: tracing a write, checking it later, and extracting lessons."""
