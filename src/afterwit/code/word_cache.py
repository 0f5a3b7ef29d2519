"""Working something out once for each word, since code repeats its words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

_MAX_WORDS = 100_000
_MAX_WORD_LENGTH = 100


class WordCache(dict[bytes, str]):
    """A function's results by word. A hit takes half as long as with `lru_cache`."""

    def __init__(self, function: Callable[[bytes], str]) -> None:
        self._function = function

    def of_each(self, words: Iterable[bytes]) -> Iterator[str]:
        return map(self.__getitem__, words)

    def __missing__(self, word: bytes) -> str:
        result = self._function(word)
        if len(self) >= _MAX_WORDS:
            self.clear()
        if len(word) <= _MAX_WORD_LENGTH:
            self[word] = result
        return result
