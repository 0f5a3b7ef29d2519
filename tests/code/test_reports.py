import pytest

# The same text in each folder, so that only what a report points at can tell them apart.
SOURCE = "def load():\n    pass\n\n\ndef save():\n    pass\n"
TWINS = {f"shop/{name}/store.{suffix}": SOURCE for name in "abc" for suffix in ("py", "go", "java")}


@pytest.fixture
def first(aw):
    """The best result for a report on standard input."""
    return lambda report: aw("search", "-", stdin=report)[0]


@pytest.mark.parametrize(
    ("frames", "path"),
    [
        (
            'File "/x/shop/b/store.py", line 2, in load\n'
            'File "C:\\shop\\c\\store.py", line 6, in save',
            "shop/c/store.py",
        ),
        ("save()\n\t/x/shop/c/store.go:6 +0x1d\nload()\n\t/x/shop/b/store.go:2", "shop/c/store.go"),
    ],
)
def test_the_innermost_frame_is_first_and_is_shown(put, first, frames, path):
    put(TWINS)
    hit = first(f"It crashes\n{frames}\n")
    assert (hit["path"], hit["line"], hit["symbol"]) == (path, 6, "save")


def test_a_module_counts_and_another_programs_file_does_not(put, first):
    put({"shop/a/b.py": SOURCE, "shop/b/a.py": SOURCE, "shop/c.py": SOURCE})
    assert first("It crashes\nCalling shop.b.a.save fails")["path"] == "shop/b/a.py"
    assert first('It crashes\nFile "/lib/other/a.py", line 6, in save')["path"] != "shop/b/a.py"


def test_an_error_message_leads_to_the_file_that_has_it(put, first):
    put({"a.py": 'fail(f"open {cart} already been has closed")\n'})
    put({"b.py": 'fail(f"open {cart} has already been closed")\n'})
    assert first("Checkout fails\nStateError: 17 has already been closed")["path"] == "b.py"


def test_the_first_line_counts_most_and_a_test_is_not_what_is_asked_for(put, first):
    others = {f"other{number}.py": "pass\n" for number in range(9)}
    put(others | {"a.py": "# invoice\n", "b.py": "# refund\n", "tests/b.py": "# refund test\n"})
    assert first("### Describe the bug\r\nRefund test is wrong\r\nSee invoice")["path"] == "b.py"


def test_the_end_of_a_long_log_counts_and_a_huge_one_is_refused(aw, put, first):
    put({"a.py": "pass\n", "b.py": "def settle_refund(): ...\n"})
    log = "".join(f"step {number} is done\n" for number in range(9000))
    assert first(f"{log}settle_refund failed")["path"] == "b.py"
    assert aw.refused("search", "-", stdin="word " * 200_001)["error"] == "bad_input"


def test_a_frame_of_another_version_does_not_choose_the_line(put, first):
    put({"shop/store.py": "def load():\n    pass\n\n\ndef reload():\n    pass\n"})
    assert first('It crashes\nFile "shop/store.py", line 2, in reload')["symbol"] == "reload"


@pytest.mark.parametrize("error", ["KeyError: 'page'", "shop.errors.BadPage: page"])
def test_of_a_bare_traceback_the_frame_counts_more_than_the_errors_words(put, first, error):
    put({f"other{number}.py": "pass\n" for number in range(9)})
    put({"shop/store.py": SOURCE, "shop/errors.py": "class BadPage(KeyError):\n    page = 1\n"})
    frame = 'File "/x/shop/store.py", line 6, in save'
    hit = first(f"Traceback (most recent call last):\n  {frame}\n{error}")
    assert (hit["path"], hit["line"]) == ("shop/store.py", 6)


def test_the_place_in_a_file_goes_by_the_words_that_its_path_lacks(aw, put):
    body = "".join(f"    x{number} = 1\n" for number in range(9))
    put({"cors.py": f"class CORSMiddleware:\n{body}    def preflight(self):\n        pass\n"})
    [hit] = aw("search", "where is the CORS preflight handled")
    assert hit["symbol"] == "CORSMiddleware.preflight"
