"""Many writers on one memory.

Sessions share it through checkouts, machines through remotes, and people through mounts.
"""
