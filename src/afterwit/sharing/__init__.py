"""Many writers on one memory: sessions through checkouts, machines through remotes, people through mounts."""
