"""Wiring afterwit into agent hosts, and out again."""
