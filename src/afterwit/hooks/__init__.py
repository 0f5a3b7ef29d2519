"""`afterwit-hook HOST`. It runs before every session, so it loads as little as it can."""
