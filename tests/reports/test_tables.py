import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoray.reports import tables


def parsed(frame):
    return list(csv.reader(io.StringIO(tables.to_csv(frame), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@x", " =1", "\t1", "-1\n=2"])
@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_csv_keeps_formulas_as_text_in_cells_headers_and_index(text, dtype):
    frame = pd.DataFrame({text: [text]}, pd.Index([text], name=text), dtype=dtype)
    assert parsed(frame) == [["'" + text] * 2] * 2


def test_csv_leaves_numbers_gaps_and_ordinary_text_alone():
    frame = pd.DataFrame({"x": [-0.1234567890123, np.nan], "label": ["-1", None], "gene": "HLA-A"})
    assert parsed(frame)[1:] == [["-0.1234567890123", "-1", "HLA-A"], ["", "", "HLA-A"]]


@given(st.lists(st.text('=+-@ \t\r\n",;a'), min_size=1, max_size=4))
def test_no_text_breaks_out_of_its_csv_cell(texts):
    rows = parsed(pd.DataFrame({"text": texts, "number": 1}))[1:]
    assert [row[1] for row in rows] == ["1"] * len(texts)
    assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in rows)


def test_markdown():
    frame = pd.DataFrame({"gene": ["<script>|*a*\n[x](y)"], "p": [0.000012345678]})
    assert tables.to_markdown(frame).splitlines() == [
        "| gene | p |",
        "| --- | ---: |",
        r"| \<script\>\|\*a\* \[x\](y) | 1.235e-05 |",
    ]


def test_latex():
    frame = pd.DataFrame({"p_holm": [0.5]}, pd.Index([r"[\input{x}$&%#^^"], name="gene"))
    assert tables.to_latex(frame).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"gene & p\_holm \\",
        r"\midrule",
        r"{[}\textbackslash{}input\{x\}\$\&\%\#\textasciicircum{}\textasciicircum{} & 0.500 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_terminal_text_is_aligned_and_holds_no_control_codes():
    frame = pd.DataFrame({"gene": ["a\x1b[2J{}", "b"], "count": [1, 200]})
    assert tables.to_text(frame) == "gene     count\na [2J{}      1\nb          200"
