import pandas as pd
import pytest

from evoray import InputError
from evoray.datasets import read

COUNTS = "gene,T7,N7,T12,N12\nAFFX-1,1,2,3,4\np2,5,6,7,8\np3,9,10,11,12\n"
SHEET = "id,tissue,patient\nN12,normal,b\nT7,tumour,a\nT12,tumour,b\nN7,normal,a\n"
LABELS = {"T7": "tumour", "N7": "normal", "T12": "tumour", "N12": "normal"}


@pytest.fixture
def counts(write):
    return write(COUNTS)


def test_a_sheet_is_matched_by_id_and_not_by_position(write, counts):
    data = read(counts, write(SHEET, "sheet.csv"), "tissue", groups="patient")
    assert data.y.to_dict() == LABELS
    assert data.groups.tolist() == ["a", "a", "b", "b"]


def test_labels_may_be_a_series_a_list_or_a_sheet_with_no_header(write, counts):
    bare = write("N7\tnormal\nT7\ttumour\nN12\tnormal\nT12\ttumour\n", "sheet.txt")
    for labels in (pd.Series(LABELS).sort_index(), list(LABELS.values()), bare):
        assert read(counts, labels).y.to_dict() == LABELS


def test_ids_that_r_or_excel_respelled_still_match(write):
    data = read(write("gene,X01.A,X02.B\ng,1,2\nh,3,4\n"), {"02-B": "b", "01-A": "a"})
    assert data.y.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("sheet", "target", "cause"),
    [
        (SHEET, None, "`target=` among 'tissue' .*'patient'"),
        (SHEET, "tisue", "no column 'tisue'"),
        (SHEET.replace("N12", "N21"), "tissue", "no row for 'N12', but has 'N21'"),
        (SHEET + "T7,normal,a\n", "tissue", "differing rows for 'T7'"),
        ("tissue\ntumour\nnormal\ntumour\nnormal\n", "tissue", "never by position"),
    ],
)
def test_a_sheet_that_leaves_doubt_is_refused(write, counts, sheet, target, cause):
    with pytest.raises(InputError, match=cause):
        read(counts, write(sheet, "sheet.csv"), target)


def test_samples_with_no_label_are_left_out_with_a_note(counts):
    labels = LABELS | {"N7": "NA", "T12": "none"}
    data = read(counts, labels)
    assert data.y.to_dict() == {"T7": "tumour", "T12": "none", "N12": "normal"}
    assert "'N7'" in data.notes[0]
    assert len(read(counts, labels, keep_unlabelled=True).X) == 4


def test_position_counts_only_where_the_data_have_no_ids(write):
    path = write("patient,g,h\nx,0.5,1\nx,0.7,2\ny,0.9,3\n")
    sheet = pd.DataFrame({"patient": ["x", "x", "y"], "label": ["a", "b", "a"]})
    assert read(path, sheet, groups="patient").y.tolist() == ["a", "b", "a"]
    with pytest.raises(InputError, match="differs from it in 'patient'"):
        read(path, sheet[::-1].reset_index(drop=True), groups="patient")


def test_classes_keeps_some_classes(counts):
    labels = LABELS | {"T12": "tumour, late"}
    assert read(counts, labels, classes="tumour, late,normal").X.index.tolist() == [
        "N7",
        "T12",
        "N12",
    ]
    with pytest.raises(InputError, match=r"names 'tumor'.*'tumour'"):
        read(counts, labels, classes=["tumor"])


def test_a_pattern_joins_a_patients_samples(counts):
    assert read(counts, groups=r"\d+").groups.tolist() == ["7", "7", "12", "12"]
    assert read(counts, groups=r"^[TN](\d)").groups.tolist() == ["7", "7", "1", "1"]
    for pattern, cause in [("patient", "misses 'T7'"), ("(", "regular expression")]:
        with pytest.raises(InputError, match=cause):
            read(counts, groups=pattern)


def test_numeric_labels_and_groups_are_not_genes(write):
    path = write("donor,g,status,visit\n1,0.5,0,1\n1,0.7,1.0,2\n2,0.9,1,1\n")
    data = read(path, target="status", groups="donor", exclude="visit")
    assert data.X.columns.tolist() == ["g"]
    assert (data.y.tolist(), data.groups.tolist()) == (["0", "1", "1"], ["1", "1", "2"])


def test_the_label_in_numbers_is_not_a_gene(write):
    rows = "a,1.5,0,3,0,no\nb,2.5,0,4,0,no\nc,3.5,1,5,1,yes\n"
    data = read(write("sample,g,h,i,relapse_code,relapse\n" + rows), target="relapse")
    assert data.X.columns.tolist() == ["g", "h", "i"]


def test_exclusions_take_a_file_patterns_symbols_and_samples(write, counts):
    assert read(counts, exclude="AFFX*").X.columns.tolist() == ["p2", "p3"]
    assert read(counts, exclude=write("p2\np3\n", "drop.txt")).X.columns.tolist() == ["AFFX-1"]
    assert read(counts, annotation={"p2": "XIST"}, exclude="XIST").X.shape == (4, 2)
    assert read(counts, ["a", "b", "c", "d"], exclude="N7").y.tolist() == ["a", "c", "d"]
    with pytest.raises(InputError, match="names nothing"):
        read(counts, exclude="contols.txt")


def test_an_annotation_table_names_the_probes(write, counts):
    table = "#ID = probe\nID\tGene title\tGene symbol\np3\ta kinase\tSRC\np9\tx\tY\np2\t\t---\n"
    assert read(counts, annotation=write(table, "platform.txt")).gene_names == {"p3": "SRC"}
    with pytest.raises(InputError, match="no column of the annotation holds"):
        read(counts, annotation={"other": "SRC"})


@pytest.mark.parametrize(
    "head",
    [
        "#Sample Identifier\tKind\n#Its id\tIts kind\n#STRING\tSTRING\n#1\t1\nSAMPLE_ID\tKIND",
        "#SampleID\tKIND\n#q2:types\tcategorical",
        "#SampleID\tKIND",
    ],
)
def test_a_sheets_header_is_found_among_lines_that_start_with_a_hash(write, counts, head):
    rows = "".join(f"{sample}\t{label}\n" for sample, label in LABELS.items())
    assert read(counts, write(f"{head}\n{rows}", "sheet.txt"), "KIND").y.to_dict() == LABELS


@pytest.mark.parametrize("placeholder", ["[Not Applicable]", "[Unknown]", "not reported", "'--"])
def test_a_placeholder_is_no_label(counts, placeholder):
    data = read(counts, LABELS | {"T12": placeholder, "N12": "[Not Available]"})
    assert data.y.to_dict() == {"T7": LABELS["T7"], "N7": LABELS["N7"]}


def test_a_sheet_that_lacks_the_target_is_named(write, counts):
    sheet = write("id,kind\n" + "".join(f"{a},{b}\n" for a, b in LABELS.items()), "sheet.csv")
    with pytest.raises(InputError, match=r"^sheet\.csv has no column 'grade'"):
        read(counts, sheet, "grade")


@pytest.mark.parametrize("options", [{}, {"exclude": "sample_id"}])
def test_labels_may_stand_above_the_sample_ids(write, options):
    path = write("label,a,b,a\nsample_id,S1,S2,S3\nf1,0.5,1.5,2\nf2,3,4,5.5\n")
    data = read(path, **options)
    assert (data.y.to_dict(), data.X.shape) == ({"S1": "a", "S2": "b", "S3": "a"}, (3, 2))
