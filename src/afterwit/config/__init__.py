"""Where things live, which options are set, and which project this is."""
