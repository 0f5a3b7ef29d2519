"""Mount a folder that ignores case and Unicode form but keeps them, as APFS does.

Usage: caseless_disk.py BACKING_FOLDER MOUNT_POINT. It needs libfuse 2 and fusepy.
"""

import os
import sys
import unicodedata
from pathlib import Path

from fuse import FUSE, Operations

BACKING = Path(sys.argv[1])
FIELDS = ("atime", "ctime", "mtime", "mode", "nlink", "size", "uid", "gid", "ino")


def folded(name):
    return unicodedata.normalize("NFD", name).casefold()


def real(path):
    found = BACKING
    for name in filter(None, path.split("/")):
        if not os.path.lexists(found / name) and found.is_dir():
            alike = (child.name for child in found.iterdir() if folded(child.name) == folded(name))
            name = next(alike, name)
        found /= name
    return found


class Disk(Operations):
    def getattr(self, path, handle=None):
        status = real(path).lstat()
        return {f"st_{field}": getattr(status, f"st_{field}") for field in FIELDS}

    def readdir(self, path, handle):
        return [".", "..", *(child.name for child in real(path).iterdir())]

    def mkdir(self, path, mode):
        real(path).mkdir(mode)

    def rmdir(self, path):
        real(path).rmdir()

    def unlink(self, path):
        real(path).unlink()

    def chmod(self, path, mode):
        real(path).chmod(mode)

    def utimens(self, path, times=None):
        os.utime(real(path), times)

    def rename(self, old, new):
        folder, _, name = new.rpartition("/")
        real(old).rename(real(folder) / name if folded(old) == folded(new) else real(new))

    def open(self, path, flags):
        return os.open(real(path), flags)

    def create(self, path, mode, info=None):
        return os.open(real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, path, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def truncate(self, path, size, handle=None):
        os.truncate(real(path), size)

    def release(self, path, handle):
        os.close(handle)


FUSE(
    Disk(),
    sys.argv[2],
    foreground=True,
    nothreads=True,
    use_ino=True,
    attr_timeout=0,
    entry_timeout=0,
)
