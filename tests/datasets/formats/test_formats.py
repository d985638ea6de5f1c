import arff
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from evoray import InputError
from evoray.datasets import read
from evoray.datasets.formats.edges import read_complexes
from evoray.studies import discover

FRAME = pd.DataFrame(
    {"TP53": [1.5, np.nan, 3.0], "7157": [4.0, 5.0, 6.0], "label": ["a", "b", "a"]},
    pd.Index(["01", "02", "03"], name="sample"),
)
GEO = """!Series_title\t"Étude"

!Sample_title\t"first"\t"second"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"stage: II"\t"tissue: lung"
!Sample_characteristics_ch1\t"tissue: skin"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
{}!series_matrix_table_end
"""
GEO_ROWS = '"007"\t1.125\tnull\n"8_at"\t3\t4.500\n'
GCT = "#1.2\n2\t3\nName\tDescription\ts 1\ts2\ts3\np1\tTP53\t1\t2\t3\np2\tna\t4\t\t6\n"


def assert_is_frame(data):
    pd.testing.assert_frame_equal(data.X, FRAME.drop(columns="label"))
    assert data.y.tolist() == ["a", "b", "a"]


def test_excel_parquet_and_dataframes(tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    FRAME.to_parquet(tmp_path / "a.parquet")
    for source in (tmp_path / "a.xlsx", tmp_path / "a.parquet", FRAME, FRAME.reset_index()):
        assert_is_frame(read(source))


def test_a_merged_label_covers_its_rows(tmp_path):
    table = FRAME.set_index("label", append=True).swaplevel().sort_index()
    table.to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert read(tmp_path / "a.xlsx").y.to_dict() == {"01": "a", "03": "a", "02": "b"}


def test_a_workbook_with_two_tables_needs_a_sheet_named(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        FRAME.drop(columns="label").T.to_excel(book, sheet_name="Values")
        FRAME[["label"]][::-1].to_excel(book, sheet_name="Samples")
    with pytest.raises(InputError, match=r"'Values', 'Samples'.*`sheet="):
        read(path)
    assert_is_frame(read(path, f"{path}#Samples", sheet="Values"))


def test_h5ad_with_a_sparse_matrix_and_layers(tmp_path):
    anndata = pytest.importorskip("anndata")
    values = np.array([[0, 1.5], [2, 0], [0, 0.25]])
    cells = anndata.AnnData(sparse.csr_matrix(values), layers={"counts": 4 * values})
    cells.obs_names, cells.var_names = (pd.Index(list(ids), dtype=object) for ids in ("abc", "xy"))
    cells.obs["cluster"] = [1, 2, 1]
    anndata.settings.allow_write_nullable_strings = True
    cells.write_h5ad(tmp_path / "cells.h5ad")
    data = read(tmp_path / "cells.h5ad", target="cluster")
    np.testing.assert_array_equal(data.X, values)
    assert data.y.to_dict() == {"a": "1", "b": "2", "c": "1"}
    np.testing.assert_array_equal(read(tmp_path / "cells.h5ad", sheet="counts").X, 4 * values)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_arff_as_another_library_writes_it(write, is_sparse):
    attributes = [("g 1", "REAL"), ("g2", ["0", "1"]), ("outcome", ["it's fine", "b,c"])]
    rows = [[1.5, "0", "it's fine"], [None, "1", "b,c"], [0, "0", "b,c"]]
    if is_sparse:
        rows = [{0: 1.5}, {0: None, 1: "1", 2: "b,c"}, {2: "b,c"}]
    text = arff.dumps(
        {"description": "note", "relation": "r", "attributes": attributes, "data": rows}
    )
    data = read(write(text, "a.arff"))
    np.testing.assert_array_equal(data.X[["g 1", "g2"]], [[1.5, 0], [np.nan, 1], [0, 0]])
    assert data.y.tolist() == ["it's fine", "b,c", "b,c"]


@pytest.mark.parametrize(
    ("names", "labels"), [("AML ALL", "0 1 0"), ("ALL AML", "AML ALL AML"), ("AML ALL", "1 2 1")]
)
def test_gct_with_cls(write, names, labels):
    data = read(write(GCT, "a.gct"), write(f"3 2 1\n# {names}\n{labels}\n", "a.cls"))
    np.testing.assert_array_equal(data.X, [[1, 4], [2, np.nan], [3, 6]])
    assert data.y.to_dict() == {"s 1": "AML", "s2": "ALL", "s3": "AML"}
    assert data.gene_names == {"p1": "TP53"}


def test_gct_with_sample_annotations(write):
    text = "#1.3\n1\t2\t0\t1\nid\ta\tb\ndose\t10\t20\np1\t1.5\t2.5\n"
    data = read(write(text, "a.gct"), target="dose")
    assert (data.X["p1"].tolist(), data.y.tolist()) == ([1.5, 2.5], ["10", "20"])


def test_latin_1_and_a_blank_line_in_geo_metadata_change_no_value(write):
    path = write(GEO.format(GEO_ROWS).encode("latin-1"), "series.txt")
    data = read(path, target="tissue")
    np.testing.assert_array_equal(data.X[["007", "8_at"]], [[1.125, 3], [np.nan, 4.5]])
    assert data.y.to_dict() == {"GSM1": "skin", "GSM2": "lung"}
    assert read(path, {"second": "x", "first": "y"}).y.tolist() == ["y", "x"]


def test_fasta_with_labels_by_accession(write):
    path = write(">sp|P1|A_HUMAN first\r\nmkv l\r\nAAX*\r\n\r\n>sp|P2|B_HUMAN\r\nMST\r\n", "a.fa")
    data = read(path, {"P2": "soluble", "P1": "membrane"})
    assert data.kind == "sequences"
    assert data.X["sequence"].tolist() == ["MKVLAAX", "MST"]
    assert data.y.tolist() == ["membrane", "soluble"]


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\t0.5\nb\tc\t2\nb\ta\t0.25\n",
        "# from a screen\na b 0.5\nb  c 2\n",
        "weight;target;source\n0,5;b;a\n2;c;b\n",
        "protein1 protein2 fusion combined_score\na b 9 0.5\nb c 9 2\n",
    ],
)
def test_an_edge_list_becomes_a_symmetric_graph(write, text):
    data = read(write(text, "net.txt"))
    assert data.nodes == ["a", "b", "c"]
    np.testing.assert_array_equal(data.graph.toarray(), [[0, 0.5, 0], [0.5, 0, 2], [0, 2, 0]])


def test_edges_without_weights_numbered_nodes_and_complexes(write):
    assert read(write("1 2\n2 3\n3 01\n")).nodes == ["01", "1", "2", "3"]
    assert read(write("a pp b\nb pp c\n"), format="edges").graph.sum() == 4
    assert read_complexes(write("a b c\n\nd\te\n")) == [["a", "b", "c"], ["d", "e"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GEO.format(""), "holds no expression values"),
        (GEO.format(GEO_ROWS)[:-20], "cut short"),
        (GCT.replace("2\t3\nN", "3\t3\nN"), "announces 3 genes and 3 samples, but has 2 and 3"),
        ("3 2 1\n# a b\n0 1 0\n", "give it as `labels=`"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1,2\n3\n", "line 6 has 1"),
        ("@relation r\n@attribute a real\n@data\n{0 1}\n{4 2}\n", "line 5 is not a sparse row"),
        (">a\nMK*V\n", "'a' has '\\*'"),
        (">a\n>b\nMK\n", "'a' has no sequence"),
        (">a\nMK\n>a\nMV\n", "repeats the ids"),
        (">a\n" + "ACGT" * 30, "DNA"),
        ("a b 1\nb c -1\nc a 2\n", "line 2: a weight cannot be negative"),
        ("a b x\nb c 1\nc a 2\n", "line 1, column 3: 'x' is not a number"),
        (b"PAR1\0\0\0\0PAR1", "damaged Parquet"),
        (b"\xd0\xcf\x11\xe0\0\0", "workbook"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(text, "file"))


def test_a_cls_file_that_two_programs_read_differently_is_refused(write):
    with pytest.raises(InputError, match=r"WT to GenePattern and MUT to GSEA.*writing the class"):
        read(write(GCT, "a.gct"), write("3 2 1\n# MUT WT\n1 1 0\n", "a.cls"))


@pytest.mark.parametrize("second", ["plain", '"another', '"5" prime', 'ends"'])
def test_a_gct_description_may_open_with_a_quotation_mark(write, second):
    text = f'#1.2\n2\t2\nName\tDescription\ta\tb\np1\t"H1 histone\t1\t2\np2\t{second}\t3\t4\n'
    data = read(write(text, "a.gct"))
    assert (data.X.to_numpy().tolist(), data.gene_names["p1"]) == ([[1, 3], [2, 4]], '"H1 histone')


@pytest.mark.parametrize(
    "rows",
    [
        "1,2,a % first, of two\n3,4,'b %'%second\n",
        "1,2,a,{5}\r\n3,4,'b %', {0.5} % weighed\r\n",
        "{0 1,1 2},{5}\n{0 3,1 4,2 'b %'} % it's sparse\n",
    ],
)
def test_arff_comments_and_weights_are_no_values(write, rows):
    head = (
        "@relation r\n@attribute x real % {}\n@attribute y real\n@attribute class {a,'b %'} % {c}\n"
    )
    data = read(write(f"{head}@data\n{rows}", "a.arff"))
    assert (data.X.to_numpy().tolist(), data.y.tolist()) == ([[1, 2], [3, 4]], ["a", "b %"])


def test_geo_keeps_every_field_under_its_own_name(write):
    rows = {
        "geo_accession": ["GSM1", "GSM2"],
        "characteristics_ch1": ["treatment: drug", "treatment: none"],
        "characteristics_ch1 ": ["treatment: 6 h", "treatment: 24 h"],
        "characteristics_ch1  ": ["history: smoker\nsince 1990", "history: none"],
        "characteristics_ch1   ": ["relapse (0: no; 1: yes): 1", "relapse (0: no; 1: yes): 0"],
        "characteristics_ch1    ": ["time: 12:30 (noon); sex: F", "time: 9:00; sex: M"],
        "description": ["first", "second"],
        "description ": ["run A", "run B"],
        "platform_id": ["GPL1", "GPL2"],
    }
    head = "".join(f'!Sample_{k.strip()}\t"{a}"\t"{b}"\n' for k, (a, b) in rows.items())
    table = "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\np\t1\t2\n!series_matrix_table_end\n"
    data = read(write(head + table), target="relapse (0: no; 1: yes)")
    assert data.y.tolist() == ["1", "0"]
    assert data.sample_info.drop(columns=data.y.name).loc["GSM1"].to_dict() == {
        "treatment": "drug",
        "treatment.1": "6 h",
        "history": "smoker since 1990",
        "time": "12:30 (noon)",
        "sex": "F",
        "description": "first",
        "description.1": "run A",
        "platform_id": "GPL1",
    }


@pytest.mark.parametrize(
    ("header", "near", "far"),
    [
        ("query,subject,evalue\n", "1e-80", "2.5"),
        ("source,target,E-value\n", "0", "0.01"),
        ("source,target,distance\n", "0.1", "9"),
        ("", "1e-80", "0.5"),
    ],
)
def test_edges_whose_small_weights_are_close_keep_their_families(write, header, near, far):
    families = [(f"{f}{i}", f"{f}{j}", near) for f in "ab" for i in range(4) for j in range(i)]
    edges = [*families, *((f"a{i}", f"b{i}", far) for i in range(4))]
    data = read(write(header + "".join(f"{a},{b},{weight}\n" for a, b, weight in edges)))
    assert discover(data).clusters.tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize("space", [" ", "."])
def test_maxquant_gives_its_lfq_columns(write, space):
    header = "Protein IDs,Peptide counts (all),Gene names,Mol. weight [kDa],Score,Intensity A,"
    header += "Intensity B,LFQ intensity A,LFQ intensity B,Reverse,Potential contaminant"
    rows = ["P1;P2,6;2,TP53,43.7,99,5,6,1e6,0,,", "P3,4,MYC,48,80,5,6,2e6,3e6,,"]
    rows += ["REV__P4,1,,9,1,5,6,1e5,1e5,+,", "P5,9,KRT1,66,300,5,6,9e8,9e8,,+"]
    text = "\n".join([header.replace(" ", space), *rows]).replace(",", "\t")
    data = read(write(text), {"B": "treated", "A": "control"})
    np.testing.assert_array_equal(data.X, [[1e6, 2e6], [np.nan, 3e6]])
    assert (data.y.tolist(), data.scale) == (["control", "treated"], "intensities")
    assert data.gene_names == {"P1;P2": "TP53", "P3": "MYC"}
