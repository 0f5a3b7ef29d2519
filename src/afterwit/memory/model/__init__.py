"""The memory's value types. None of them reads or writes a store."""
