"""What is on disk: the drive, its remotes, and the holds and usage in `state.db`."""
