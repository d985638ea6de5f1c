import bz2
import gzip
import io
import lzma
import re
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoray import InputError
from evoray.datasets import read
from evoray.datasets.files import as_text
from evoray.datasets.tables.delimited import read_cells

CLEAN = (
    "sample,TP53,EGFR,label\n"
    "007,1234.5,-0.25,tumeur\n"
    "010,7.125,,contrôle\n"
    "011,12,3e-05,tumeur\n"
    "012,0.5,8,contrôle\n"
)
VALUES = [[1234.5, -0.25], [7.125, np.nan], [12, 3e-5], [0.5, 8]]
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def zipped(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", text)
    return file.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\N{NARROW NO-BREAK SPACE}234"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "everything quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "minus sign": CLEAN.replace("-0", "\N{MINUS SIGN}0"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "spaces before quotes": re.sub(r",([^,\n]+)", r', "\1"', CLEAN),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.rstrip(),
    "title rows": "Study 12,,,\nExported by:,Ada,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "comments": "# one, two, three, four, five\n" + CLEAN + "# end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": re.sub(r"(?m)^.+$", r",\g<0>,,", CLEAN),
    "stray spaces": CLEAN.replace(",", " , "),
    "footer": CLEAN + "\nExported on Monday\n",
    "total row": CLEAN + "Total,1254,7.75,\n",
    "units row": HEADER + ",AU,AU,\n" + "".join(ROWS),
    "header again": HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]),
    "headings above the header": ",Genes,,Outcome\n" + CLEAN,
    "R's header": CLEAN.removeprefix("sample,"),
    "pandas' row numbers": f",{HEADER}" + "".join(f"{n},{row}" for n, row in enumerate(ROWS)),
    "label first": re.sub(r"(?m)^(.*),(.*)$", r"\2,\1", CLEAN),
    "line break in a note": re.sub(r"(?m)(?<=[re])$", ',"a\nb"', CLEAN).replace("label", "label,x"),
    "label case": CLEAN.replace("0.5,8,contrôle", "0.5,8,Contrôle."),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    **{
        f"gap as {gap}": CLEAN.replace(",,", f",{gap},")
        for gap in ("NA", "n/a", "NaN", "null", "?", "#N/A", "#DIV/0!", "-", '""')
    },
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(write, way):
    data = read(write(SAVED_AS[way]))
    assert data.X.index.tolist() == ["007", "010", "011", "012"]
    assert data.X.columns.tolist() == ["TP53", "EGFR"]
    np.testing.assert_array_equal(data.X, VALUES)
    assert data.y.tolist() == ["tumeur", "contrôle"] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("sample,g,label,label\na,1,x,y\n", "several columns named 'label'"),
        (HEADER, "no rows below"),
        (CLEAN.replace("7.125", "<LOD"), "line 3, column 2: '<LOD' is not a number"),
        (CLEAN.replace("7.125", "-Inf"), "'-Inf' is not a number"),
        (CLEAN.replace("7.125", "1e999"), "too large"),
        (CLEAN.replace("7.125", '"7,5"'), "does not use the decimal mark"),
        (re.sub(r"(?m)^(\d+,[^,]+)", r"\1%", CLEAN), "'1234.5%' is not a number"),
        (CLEAN[:-13], "line 5 has 2 cells"),
        (CLEAN.replace("12,3e", "12,5,3e"), "line 4: 'tumeur' lies beyond"),
        (CLEAN.replace("011", '"011'), "line 4: a quotation mark is never closed"),
        (CLEAN.replace("011", "010"), "repeats the sample ids '010'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or cut short"),
        (bytes(range(256)), "not text"),
        ("<!DOCTYPE html><p>Sign in", "web page"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(content))


def test_marks_that_could_be_decimals_or_thousands_are_not_guessed(write):
    path = write("gene;A;B\nx;1.234;56\ny;12.500;7\n")
    with pytest.raises(InputError, match=r"line 2.*'1\.234'.*`decimal="):
        read(path)
    assert read(path, decimal=",").X["x"].tolist() == [1234, 56]
    assert read(path, decimal=".").X["x"].tolist() == [1.234, 56]


def test_an_open_orientation_names_its_option(write):
    path = write("id,a,b,c\nd,1.5,2,3\ne,4,5,6\n")
    with pytest.raises(InputError, match="`genes_in='rows'`"):
        read(path)
    assert read(path, genes_in="rows").X.loc["b", "e"] == 5
    assert read(path, genes_in="columns").X.loc["e", "b"] == 5
    assert read(path, known_genes=["d", "e"]).genes_in == "rows"
    assert read(path, labels={"d": "x", "e": "y"}).genes_in == "columns"


def test_genes_in_rows_may_have_annotation_columns_and_a_label_row(write):
    data = read(
        write(
            "probe,symbol,Length,s1,s2,s3\nclass,,,0,1,1\n"
            "10_at,TP53,900,1,2,3\n11_at,,800,4,5,6\n__no_feature,,,70,80,90\n"
        )
    )
    assert data.X.to_dict("list") == {"10_at": [1, 2, 3], "11_at": [4, 5, 6]}
    assert data.y.to_dict() == {"s1": "0", "s2": "1", "s3": "1"}
    assert data.gene_names == {"10_at": "TP53"}


def test_two_rows_named_tp53_are_both_kept(write):
    data = read(write("gene,a,b\nTP53,1,2\nTP53.1,3,4\nTP53,5,6\n"))
    assert data.X.loc["a"].to_dict() == {"TP53": 1, "TP53.1": 3, "TP53.2": 5}
    assert data.repeated_genes == ("TP53", "TP53.2")


def test_a_headerless_table_keeps_its_first_row(write):
    counts = read(write("ENSG00000000003,679,448,873\nENSG00000000005,1,2,3\n"))
    assert counts.X["ENSG00000000003"].tolist() == [679, 448, 873]
    symbols = read(write("TP53\t5\nEGFR\t7\nMYC\t9\n"))
    assert symbols.X.iloc[0].to_dict() == {"TP53": 5, "EGFR": 7, "MYC": 9}
    iris = read(write("5.1,3.5,setosa\n4.9,3,setosa\n6.3,2.3,virginica\n"), target=3)
    assert iris.X.shape == (3, 2)


def test_numbers_may_be_names(write):
    data = read(
        write("Code,21652,25725,80,7\na,0.5,1.5,2.5,3.5\nb,1.5,2.5,3.5,4.5\n"), genes_in="columns"
    )
    assert data.X.columns.tolist() == ["21652", "25725", "80", "7"]
    assert read(write("gene,1,2\n7157,5,6\n22,7,8\n")).X.loc["2", "22"] == 8


def test_whole_numbers_under_gene1_and_gene2_are_not_a_network(write):
    assert read(write("gene1,gene2,label\n1,2,a\n2,1,b\n3,3,a\n")).X.shape == (3, 2)


def test_a_running_number_is_not_taken_for_a_gene(write):
    rows = "".join(f"{n},s{n},{n % 3}.5,{'ab'[n > 4]}\n" for n in range(1, 9))
    assert read(write("#,sample,g,label\n" + rows)).X.columns.tolist() == ["g"]


@given(
    st.lists(
        st.floats(allow_nan=False, min_value=-1e300, max_value=1e300), min_size=4, max_size=20
    ),
    st.sampled_from(["{!r}", "{:.18e}", "{:.25f}", "{:+.4E}", "{:g}"]),
)
def test_numbers_parse_as_python_parses_them(tmp_path_factory, numbers, style):
    written = [style.format(number) for number in numbers]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("gene,a,b\n" + "".join(f"g{n},{x},{x}\n" for n, x in enumerate(written)))
    expected = [float(text) for text in written]
    np.testing.assert_allclose(read(path).X, [expected, expected], rtol=5e-16)


@given(st.lists(st.text('ab ,;"\t=é0', max_size=6).map("g{}x".format), min_size=2, unique=True))
def test_any_gene_name_survives_quoting(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    frame = pd.DataFrame(0.5, pd.Index(["a", "b", "c"], name="sample"), names)
    frame.to_csv(path)
    assert read(path).X.columns.tolist() == names


@given(st.lists(st.lists(st.sampled_from(["", "1", "2.5", "a", "b c", "NA", '"', "label", "#"]))))
def test_any_grid_gives_a_dataset_or_an_input_error(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "grid.csv"
    path.write_text("\n".join(",".join(row) for row in rows))
    try:
        assert len(read(path).X)
    except InputError as error:
        assert "grid.csv" in str(error)


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
def test_a_file_large_enough_for_threads_equals_pandas(tmp_path, genes_in):
    values = np.random.default_rng(0).normal(size=(60, 8000)).round(6)
    frame = pd.DataFrame(values, [f"s{n}" for n in range(60)], [f"{n}_at" for n in range(8000)])
    path = tmp_path / "large.csv"
    (frame.T if genes_in == "rows" else frame).to_csv(path, encoding="utf-8-sig")
    pd.testing.assert_frame_equal(read(path).X, frame.rename_axis("sample"), check_exact=True)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["опухоль", "норма"]),
        ("koi8-r", ["опухоль", "норма"]),
        ("cp932", ["腫瘍", "正常"]),
        ("euc-jp", ["がん患者", "健常者"]),
        ("gbk", ["肿瘤", "正常"]),
        ("cp1252", ["fièvre", "5 µM"]),
        ("cp1252", ["España", "37°C"]),
        ("utf-8", ["é", "腫瘍"]),
    ],
)
def test_a_few_words_among_many_numbers_keep_their_letters(write, encoding, labels):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 1000))).add_prefix("g")
    frame["label"] = ["none of these"] * 28 + labels
    data = read(write(frame.to_csv(index_label="sample").encode(encoding)))
    assert data.y.tolist()[-2:] == [unicodedata.normalize("NFKC", label) for label in labels]


@given(st.text(min_size=1).filter(lambda text: not set(text) & set("\0\r\ufeff")))
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert as_text("file", f"a,{text}\n".encode()) == f"a,{text}\n".encode()


def test_cells_are_the_same_across_blocks(monkeypatch):
    rows = [[f'"r,{row}"', *map(str, range(row, 2 * row))] for row in range(40)]
    monkeypatch.setattr("evoray.datasets.tables.delimited.BLOCK", 100)
    cells = read_cells("file", "".join(",".join(row) + "\n" for row in rows).encode(), ",")
    assert cells.widths.tolist() == list(map(len, rows))
    assert cells.text([39, 2, 20, 3], [0, 2, 5, 30]).tolist() == ["r,39", "3", "24", ""]
    assert np.nansum(cells.values) == sum(int(cell) for row in rows for cell in row[1:])
