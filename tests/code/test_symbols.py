CART = '''\
from shop.tax import total as tax_total


class Cart:
    currency = "EUR"

    def total(
        self,
    ):
        """Not a definition:
def total():
"""
        amount = 1  # total() in a comment
        return amount

    def __str__(self):
        return f"{self.total()}"
'''
SHOP = {
    "shop/cart.py": CART,
    "shop/tax.py": "def total():\n    return 0\n\n\nclass Rate:\n    def total(self): ...\n",
    "shop/views.py": "def show(cart):\n    subtotal()\n    return cart.total()\n",
    "tests/test_cart.py": "def test_it(cart):\n    assert cart.total()\n",
}
# In each, `Cart.total` is defined on the second line, and `show` calls it on the last but one.
LANGUAGES = {
    "a.go": "type Cart struct{}\nfunc (c *Cart) total() int {\n}\nfunc show() {\n\tc.total()\n}",
    "a.rs": "impl<T> Sum for Cart<T> {\n  fn total(&self) {}\n}\nfn show() {\n  c.total();\n}",
    "a.ts": "class Cart {\n  async total(): Sum {\n  }\n}\nconst show = () => {\n total()\n}",
    "a.js": "// A cart\nCart.prototype.total = function () {}\nfunction show() {\n  c.total()\n}",
    "A.java": "class Cart {\n  public int total() {\n  }\n}\nvoid show() {\n  c.total();\n}",
    "a.cc": "class API Cart {};\nint Cart::total()\n{\n}\nvoid show() {\n#if A\n  c.total();\n}",
    "a.rb": "class Cart < Base\n  def self.total\n  end\nend\ndef show\n  cart.total\nend",
    "a.py": "\ufeffclass Cart:\r\n\tdef total(self): ...\r\ndef show():\r\n\tc.total()\r\n\tpass",
}


def places(hits):
    return [(hit["role"], hit["path"], hit["line"], hit["symbol"]) for hit in hits]


def defined(hits):
    return [(hit["path"], hit["symbol"]) for hit in hits if hit["role"] == "definition"]


def test_a_symbol_gives_each_definition_and_then_its_callers(aw, put):
    put(SHOP)
    assert places(aw("search", "total")) == [
        ("definition", "shop/tax.py", 1, "total"),
        ("definition", "shop/cart.py", 7, "Cart.total"),
        ("definition", "shop/tax.py", 6, "Rate.total"),
        ("use", "shop/cart.py", 17, "Cart.__str__"),
        ("use", "shop/views.py", 3, "show"),
        ("use", "tests/test_cart.py", 2, "test_it"),
        ("use", "shop/cart.py", 1, None),
    ]


def test_a_class_or_a_module_narrows_the_definitions(aw, put):
    put(SHOP | {"total.json": "{}\n", "codec.py": "def json(): ...\n"})
    assert defined(aw("search", "Cart.total()")) == [("shop/cart.py", "Cart.total")]
    assert defined(aw("search", "shop::tax::total")) == [("shop/tax.py", "total")]
    assert defined(aw("search", "Cart.currency")) == [("shop/cart.py", "Cart.currency")]
    assert len(defined(aw("search", "Inherited.total"))) == 3
    assert defined(aw("search", "Cart.amount")) == []
    assert aw("search", "total.json")[0]["path"] == "total.json"


def test_definitions_are_cut_only_by_a_limit_and_with_a_notice(aw, put):
    put({f"m{number}.py": "def run():\n    pass\n" for number in range(15)})
    assert len(defined(aw("search", "run"))) == 15
    done = aw.run("search", "run", "--limit", "2")
    assert done.stdout.count("defines run") == 2
    assert "more definitions" in done.stderr


def test_definitions_and_callers_are_named_in_each_language(aw, put):
    put(LANGUAGES)
    expected = [("definition", path, 2, "Cart.total") for path in LANGUAGES]
    expected += [("use", path, text.count("\n"), "show") for path, text in LANGUAGES.items()]
    assert sorted(places(aw("search", "Cart.total"))) == sorted(expected)


def test_a_limit_does_not_change_which_definition_is_first(aw, put):
    methods = "class A:\n    def total(self): ...\nclass B:\n    def total(self): ...\n"
    put({"a.py": methods, "z.py": "def total(): ...\n"})
    assert defined(aw("search", "total", "--limit", "1")) == [("z.py", "total")]


def test_a_class_is_found_behind_many_others_with_that_method(aw, put):
    others = "".join(f"class A{number}:\n    def total(self): ...\n" for number in range(101))
    put({"cart/a.py": others, "cart/z.py": "class Cart:\n    def total(self): ...\n"})
    assert defined(aw("search", "Cart.total")) == [("cart/z.py", "Cart.total")]


def test_a_field_is_found_beside_a_much_used_function_of_its_name(aw, put):
    callers = "".join(f"def show{number}():\n    total()\n" for number in range(10))
    put({"a.py": f"def total(): ...\n{callers}", "z.py": "class Cart:\n    total = 0\n"})
    assert defined(aw("search", "Cart.total")) == [("z.py", "Cart.total")]


def test_a_comment_is_not_in_the_function_above_it(aw, put):
    put(
        {
            "a.go": "func load() {\n}\n\n// needle\nfunc save() {\n}\n",
            "a.js": "function load() {\n}\n/**\n * needle\n */\nfunction save() {\n}\n",
            "a.py": "class Cart:\n    def load(self): ...\n    # needle\n    def save(self): ...\n",
            "b.py": "def load():\n    pass\n    # needle\n",
            "c.py": 'def load():\n    return """\n# needle\n"""\n',
        }
    )
    symbols = {hit["path"]: hit["symbol"] for hit in aw("search", "needle")}
    assert symbols == {"a.go": None, "a.js": None, "a.py": "Cart", "b.py": "load", "c.py": "load"}
