"""Changing entries. All of it runs under the memory's lock."""
