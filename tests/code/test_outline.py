import time

import pytest

from afterwit.syntax.languages import language_of
from afterwit.syntax.outline import defined_names, outline_of

AWKWARD = {
    "open receivers": "func (\n" * 40_000,
    "open type parameters": "fun <\n" * 40_000,
    "a long receiver": f"func ({'a' * 100_000}) x.b() {{",
    "a line of comments": " " * 100_000 + "/**/" * 50_000,
    "comments below deep nesting": "".join(f"{' ' * n}func f() {{\n" for n in range(900))
    + "//\n" * 100_000,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_outline_takes_linear_time(name):
    language = language_of("a.go", "")
    started = time.process_time()
    defined_names(AWKWARD[name], language)
    outline_of(AWKWARD[name], language)
    assert time.process_time() - started < 3


def names_by_line(path, text):
    outline = outline_of(text, language_of(path, text))
    return [around and around.full_name for around in outline.enclosing]


def test_a_macro_is_in_nothing_and_holds_only_its_own_lines():
    text = "#define A 1\n#define B \\\n  2\nint f() {\n#define C 3\n  g();\n}"
    assert names_by_line("a.c", text) == ["A", "B", "B", "f", "C", "f", "f"]


def test_a_private_method_is_not_in_the_method_above_it():
    text = "class Cart {\n  load() {}\n  #save() {}\n  where() {}"
    assert names_by_line("a.js", text) == ["Cart", "Cart.load", "Cart.save", "Cart.where"]
