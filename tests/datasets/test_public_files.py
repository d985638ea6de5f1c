"""Published files load with their documented shapes and classes."""

import numpy as np
import pandas as pd
import pytest

from evoray import InputError
from evoray.datasets import inspect, read

SRBCT = {"EWS": 29, "RMS": 25, "NB": 18, "BL": 11}
FORMATS = [
    (
        "GSE19161_series_matrix.txt.gz",
        None,
        "event indicator",
        (61, 658),
        {"event": 32, "censored": 29},
    ),
    (
        "GSE51280_series_matrix.txt.gz",
        None,
        "pam50_call",
        (24, 123),
        {"Basal": 19, "Normal": 3, "Her2": 2},
    ),
    ("all_aml_train.gct", "all_aml_train.cls", None, (38, 7129), {"ALL": 27, "AML": 11}),
    ("all_aml_test.gct", "all_aml_test.cls", None, (35, 7129), {"ALL": 21, "AML": 14}),
    ("Leukemia_hgu95av2.gct", "Leukemia.cls", None, (48, 12564), {"ALL": 24, "AML": 24}),
    ("test_p100.gct", None, None, (96, 96), None),
    ("02_SRBCT.arff", None, None, (83, 2308), SRBCT),
    ("medical.arff", None, None, (978, 1449), {"0": 935, "1": 43}),
    (
        "airway_rawcounts.csv",
        "airway_metadata.csv",
        "dex",
        (8, 64102),
        {"control": 4, "treated": 4},
    ),
    ("UP000000625_83333.fasta", None, None, (4352, 1), None),
    ("lung-cancer.data", None, 1, (32, 56), {"1": 9, "2": 13, "3": 10}),
]


@pytest.mark.parametrize(("name", "labels", "target", "shape", "classes"), FORMATS)
def test_shape_and_classes(data_dir, name, labels, target, shape, classes):
    folder = data_dir / "formats"
    data = read(folder / name, labels and folder / labels, target)
    assert data.X.shape == shape
    assert (None if data.y is None else data.y.value_counts().to_dict()) == classes


def test_an_h5ad_file_in_the_old_layout(data_dir):
    pytest.importorskip("anndata")
    data = read(data_dir / "formats" / "10x_pbmc68k_reduced.h5ad", target="bulk_labels")
    assert data.X.shape == (700, 765)
    assert data.y.value_counts().tolist() == [240, 129, 95, 68, 54, 43, 31, 19, 13, 8]


@pytest.mark.parametrize(
    ("name", "nodes", "edges"), [("collins2007", 1622, 9074), ("krogan2006_core", 2708, 7123)]
)
def test_networks(data_dir, name, nodes, edges):
    data = read(data_dir / "formats" / f"{name}.txt")
    assert (len(data.nodes), len(data.X), data.graph.nnz) == (nodes, edges, 2 * edges)


def test_a_file_with_no_header_names_the_option_that_reads_it(data_dir):
    with pytest.raises(InputError, match="`target=1`"):
        read(data_dir / "formats" / "lung-cancer.data")


@pytest.mark.parametrize(
    ("name", "scale"),
    [("srbct_khan", "intensities"), ("mll_armstrong", "intensities"), ("breast_gravier", "logged")],
)
def test_values_equal_pandas_and_the_scale_is_right(data_dir, name, scale):
    path = data_dir / "tables" / f"{name}.csv.gz"
    data = read(path)
    expected = pd.read_csv(path, index_col=0).drop(columns="label")
    np.testing.assert_array_equal(data.X, expected)
    assert data.scale == scale


def test_inspect_finds_the_documented_gaps_and_the_stray_sample(data_dir):
    facts = inspect(read(data_dir / "tables" / "breast_vantveer_train.csv.gz"))
    assert (facts["gaps"], facts["empty_genes"]) == (36458, 293)
    assert facts["samples_with_many_gaps"][-1] == "Sample_54"
    facts = inspect(read(data_dir / "formats" / "Leukemia_hgu95av2.gct"))
    assert (facts["outlying_samples"], facts["duplicate_samples"]) == (["AML_24"], [])


def test_maxquants_protein_groups(data_dir):
    path = data_dir / "outcomes" / "maxquant_proteinGroups.txt.gz"
    table = pd.read_csv(path, sep="\t").query("Reverse != '+' and `Potential.contaminant` != '+'")
    expected = table.filter(like="LFQ").replace(0, np.nan).T
    data = read(path, {name[14:]: name[14:18] for name in expected.index[::-1]})
    np.testing.assert_array_equal(data.X, expected)
    assert (data.y["Ctrl_2"], data.scale) == ("Ctrl", "intensities")


def test_an_annotation_gives_the_symbol_and_not_the_description(data_dir):
    folder = data_dir / "outcomes"
    data = read(folder / "breast_vdx.csv.gz", annotation=folder / "breast_vdx_probes.csv")
    assert data.gene_names["200600_at"] == "MSN"
