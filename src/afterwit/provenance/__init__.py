"""Where an entry came from: tracing a write as it is made, checking it later, and drawing lessons from a session."""
