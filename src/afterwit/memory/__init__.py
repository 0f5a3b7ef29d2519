"""The memory: the drive, project notes and held entries. `operations.Memory` is the way in."""
