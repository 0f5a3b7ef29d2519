import time

import pytest

from afterwit.syntax.languages import language_of
from afterwit.syntax.outline import defined_names, outline_of

AWKWARD = {
    "open receivers": "func (\n" * 40_000,
    "open type parameters": "fun <\n" * 40_000,
    "a long receiver": f"func ({'a' * 100_000}) x.b() {{",
    "a line of comments": " " * 100_000 + "/**/" * 50_000,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_outline_takes_linear_time(name):
    language = language_of("a.go", "")
    started = time.process_time()
    defined_names(AWKWARD[name], language)
    outline_of(AWKWARD[name], language)
    assert time.process_time() - started < 3
