"""Looking entries up, ranking them, and formatting them for a prompt."""
