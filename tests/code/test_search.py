import json
import subprocess
import sys
from pathlib import Path

import pytest
from sandbox import SHARED

SHOP = {
    "shop/billing.py": "import math\n\n\ndef roundRefund(amount):\n    return math.floor(amount)\n",
    "shop/views.py": "from billing import roundRefund\n\nprint(roundRefund(1), roundRefund(2))\n",
    "shop/mailer.py": "def send():\n    pass\n",
    "tests/test_billing.py": (
        "def test_a_refund_never_goes_negative():\n    assert roundRefund(0) == 0\n"
    ),
    "docs/policy.md": "# Policy\n\n## Refund deadlines\n\nA refund is due within a week.\n",
    **{f"shop/other{number}.py": f"def other():\n    return {number}\n" for number in range(12)},
}


def test_a_result_is_a_path_a_line_and_the_text_from_there(anywhere, put):
    put(SHOP)
    snippet = "def roundRefund(amount):\n    return math.floor(amount)"
    assert anywhere("search", "rounding refunds", "--limit", "1") == [
        {
            "path": "shop/billing.py",
            "line": 4,
            "snippet": snippet,
            "symbol": "roundRefund",
            "role": "match",
        }
    ]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("roundRefund", "shop/billing.py"),
        ("round_refund", "shop/billing.py"),
        ("mailer", "shop/mailer.py"),
        ("refund never goes negative", "tests/test_billing.py"),
        ("test for refund", "tests/test_billing.py"),
        ("refund deadlines", "docs/policy.md"),
    ],
)
def test_definitions_paths_tests_and_docs_come_first_when_meant(put, found, query, path):
    put(SHOP)
    assert found(query)[0] == path


@pytest.mark.parametrize("query", ["退款", "払い戻し", "환불", "cafe", "ВОЗВРАТ"])
def test_any_script_can_be_searched(aw, put, query):
    put(
        {
            "a.py": "x = 1\r\n# 处理退款请求 払い戻しを行う 환불을 café возврат\r\n",
            "b.py": "y = 2\n",
        }
    )
    assert [(hit["path"], hit["line"]) for hit in aw("search", query)] == [("a.py", 2)]


@pytest.mark.parametrize(
    "query", ['"send', "send AND NOT", "NEAR(send", "terms:send*", "-send", "send " + "y" * 9000]
)
def test_a_query_is_never_syntax(put, found, query):
    put(SHOP)
    assert found(query)[0] == "shop/mailer.py"


def test_no_match_is_no_result_and_no_query_is_refused(aw, put, found):
    put(SHOP)
    assert found("zeppelin") == found("(*)") == []
    assert aw.refused("search", " ")["error"] == "bad_input"


def test_a_file_cannot_act_on_the_terminal(aw, put):
    put({"a.py": "needle = '\x1b]0;title\x07'\n"})
    assert aw.run("search", "needle").stdout == (
        "a.py:1  defines needle\n     1  needle = '\\x1b]0;title\\x07'\n"
    )


def test_a_long_line_is_cut_around_the_match(aw, put):
    put({"a.md": "word " * 900 + "needle" + " word" * 900})
    (hit,) = aw("search", "needle")
    assert "needle" in hit["snippet"]
    assert len(hit["snippet"]) < 210


def test_a_notebook_is_searched_by_its_cells(aw, put, found):
    plot = {"data": {"image/png": "A" * 1_100_000, "text/plain": ["zeppelin"]}}
    cells = [
        {"cell_type": "markdown", "source": "# Churn\n\nBy month"},
        {"source": ["import csv\n", "def churn(rows):\n", '    return "x"'], "outputs": [plot]},
        {"source": ["churn([])"]},
    ]
    notebook = json.dumps({"cells": cells})
    put({"a.ipynb": notebook, ".ipynb_checkpoints/a.ipynb": notebook, "b.ipynb": '{"churn'})
    assert aw.run("search", "churn").stdout.splitlines() == [
        "a.ipynb, cell 2:2  defines churn",
        "     2  def churn(rows):",
        '     3      return "x"',
        "a.ipynb, cell 3:1",
        "     1  churn([])",
    ]
    assert aw("search", "month")[0]["cell"] == 1
    assert found("zeppelin outputs") == []


def test_a_notebooks_prose_is_not_taken_for_code(aw, put):
    cells = [
        {"cell_type": "markdown", "source": 'A docstring starts with """'},
        {"cell_type": "code", "source": "def churn():\n    pass"},
        {"cell_type": "markdown", "source": "    Then call churn() monthly"},
    ]
    put({"a.ipynb": json.dumps({"cells": cells})})
    assert [(hit["role"], hit["cell"]) for hit in aw("search", "churn")] == [("definition", 2)]
    assert aw("search", "monthly")[0]["symbol"] is None


def test_home_and_the_drive_are_no_project(aw):
    aw("retain", "Deploys go out on Fridays")
    for folder in (aw.home, aw.home.anchor, aw.drive):
        assert aw.refused("search", "deploys", cwd=folder)["error"] == "no_project"


@pytest.mark.shared
def test_commit_subjects_find_their_file():
    assert (SHARED / "data/code-queries").exists()
    benchmark = Path(__file__).parents[2] / "benchmarks/code_search.py"
    only_subjects = ["--projects", "flask", "pre-commit", "--no-symbols", "--no-release", "--sizes"]
    table = subprocess.run(
        [sys.executable, benchmark, *only_subjects], capture_output=True, text=True, check=True
    ).stdout
    row = next(row for row in table.splitlines() if "Commit subjects" in row)
    first, top_five = row.split("|")[3].split("/")
    assert float(first) >= 0.60
    assert float(top_five) >= 0.83
