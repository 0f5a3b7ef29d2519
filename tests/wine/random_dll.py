"""`bcryptprimitives.dll`, which wheels written in Rust import and Wine 8 lacks."""

import struct

_ADDRESS = 0x1000  # Of the only section, which is the table of exports.
_BLOCK = 512


def build():
    """Return a DLL whose one export, `ProcessPrng`, forwards to advapi32's random bytes."""
    exports = _exports()
    dos_header = b"MZ" + bytes(58) + struct.pack("<I", 64)
    optional = _optional_header(len(exports))
    file_header = b"PE\0\0" + struct.pack("<HH12xHH", 0x8664, 1, len(optional), 0x2022)
    section = struct.pack(
        "<8s4I12xI", b".edata", len(exports), _ADDRESS, _BLOCK, _BLOCK, 0x40000040
    )
    headers = dos_header + file_header + optional + section
    return headers.ljust(_BLOCK, b"\0") + exports.ljust(_BLOCK, b"\0")


def _exports():
    library = b"bcryptprimitives.dll\0"
    function = b"ProcessPrng\0"
    target = b"advapi32.SystemFunction036\0"
    tables_at = _ADDRESS + 40
    library_at = tables_at + 12
    function_at = library_at + len(library)
    directory = struct.pack("<12x7I", library_at, 1, 1, 1, tables_at, tables_at + 4, tables_at + 8)
    tables = struct.pack("<II4x", function_at + len(function), function_at)
    return directory + tables + library + function + target


def _optional_header(size_of_exports):
    return b"".join(
        [
            struct.pack("<HBB5I", 0x20B, 1, 0, 0, _BLOCK, 0, 0, _ADDRESS),  # 64 bits, no code.
            struct.pack("<QII", 0x6F000000, _ADDRESS, _BLOCK),  # The base, and alignments.
            struct.pack("<6HI", 6, 0, 0, 0, 6, 0, 0),  # Versions.
            struct.pack("<3IHH", 2 * _ADDRESS, _BLOCK, 0, 3, 0x100),  # Sizes, and the subsystem.
            struct.pack("<4QII", 1 << 20, 4096, 1 << 20, 4096, 0, 16),  # The stack and the heap.
            struct.pack("<II120x", _ADDRESS, size_of_exports),
        ]
    )
