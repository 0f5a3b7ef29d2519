"""A memory that is hard to poison, for the coding agent you already use."""

TYPE_CHECKING = False  # Every hook imports this module, so it loads nothing until it is asked to.
if TYPE_CHECKING:
    from afterwit.api import AfterwitError, Entry, Memory

__all__ = ["AfterwitError", "Entry", "Memory"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'afterwit' has no attribute {name!r}")
        from afterwit import api

        return getattr(api, name)
