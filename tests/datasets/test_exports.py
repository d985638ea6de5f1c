"""Tables as analysis tools and laboratories write them."""

import numpy as np
import pandas as pd
import pytest

from evoray import InputError
from evoray.datasets import detect_scale, read

SAMPLES = [f"S{n}" for n in range(1, 13)]
LABELS = pd.Series(["case", "control"] * 6, SAMPLES, name="condition")


@pytest.fixture
def counts():
    """Genes in rows."""
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(3, 2.2, (600, 1)) * rng.gamma(10, 0.1, (600, 12)))
    return pd.DataFrame(values, [f"ENSG{n:011}" for n in range(600)], SAMPLES)


@pytest.fixture
def clinical():
    variables = ["age", "OS.time", "Tumour size (mm)", "Batch_no", "daysToDeath", "RIN"]
    values = np.random.default_rng(1).uniform(1, 90, (12, len(variables)))
    return pd.DataFrame(values, SAMPLES, variables).assign(dx2=7 * (LABELS == "case"), label=LABELS)


@pytest.mark.parametrize("transposed", [False, True])
def test_clinical_variables_are_not_genes(write, counts, clinical, transposed):
    table = clinical.assign(psa=np.arange(12) / 7).join(counts.T)
    data = read(write((table.T if transposed else table).to_csv()))
    assert data.X.columns.equals(counts.index) and data.scale == "counts"
    assert "'OS.time'" in data.notes[1] and set(data.sample_info["dx2"]) == {"0", "7"}


def test_genes_with_like_names_stay_and_keep_overrules(counts, clinical):
    genes = ["PAGE4", "AGER", "RIN1", "OS9", "OS-9", "TIMELESS", "DSS1", "HLA-A", "Sell"]
    table = clinical.join(counts.T.iloc[:, 20:29].set_axis(genes, axis=1))
    assert read(table).X.columns.tolist() == genes
    assert read(table, keep="age").X.columns.tolist() == ["age", *genes]
    assert read(table, known_genes=["age", *genes]).X.columns.tolist() == ["age", *genes]
    with pytest.raises(InputError, match="`keep=` names 'aeg'"):
        read(table, keep="aeg")


def test_a_clinical_table_keeps_its_variables(clinical):
    table = clinical.drop(columns="dx2").assign(glucose=np.arange(12) / 3, insulin=2.5)
    assert read(table).X.shape == (12, 8)


@pytest.mark.parametrize(
    "extra",
    [
        "baseMean log2FoldChange lfcSE stat pvalue padj",
        "logFC AveExpr t P.Value adj.P.Val B",
        "entrezgene_id start_position percentage_gene_gc_content",
        "S1.Detection.Pval S2.Detection.Pval",
    ],
)
def test_statistics_and_annotation_are_not_samples(write, counts, extra):
    table = counts.assign(**dict.fromkeys(extra.split(), 0.5))
    assert read(write(table.to_csv())).X.index.tolist() == SAMPLES


@pytest.mark.parametrize(
    ("in_data", "in_sheet"),
    [
        ("/data/bam/S{}_Aligned.sortedByCoord.out.bam", "S{}"),
        ("run/S{}/accepted_hits.bam", "S{}"),
        ("GSM{0}_chip{0}.CEL.gz", "GSM{}"),
        ("TCGA.A1.{0:04}.01A.{0}R", "TCGA-A1-{:04}"),
        ("{:05}", "{}"),
    ],
)
def test_file_names_and_barcodes_match_a_sheets_ids(write, counts, in_data, in_sheet):
    numbers = range(3, 39, 3)
    table = counts.set_axis(map(in_data.format, numbers), axis=1).rename(lambda gene: gene[3:])
    sheet = LABELS.set_axis(map(in_sheet.format, numbers))[::-1]
    options = {} if in_data == "{:05}" else {"genes_in": "rows"}
    assert read(write(table.to_csv()), sheet, **options).y.tolist() == LABELS.tolist()


@pytest.mark.parametrize("tumour", ["TCGA-A1-0001-01A", "TCGA-A1-0002-01A-11R-A084-07"])
def test_normal_tissue_does_not_get_its_patients_label(counts, tumour):
    table = counts.iloc[:, :2].set_axis([tumour, "TCGA-A1-0001-11A"], axis=1)
    data = read(table, {"TCGA-A1-0001": "basal", "TCGA-A1-0002": "basal"})
    assert data.y.to_dict() == {tumour: "basal"}
    by_sample = read(table, {tumour[:15]: "tumour", "TCGA-A1-0001-11": "normal"})
    assert by_sample.y.tolist() == ["tumour", "normal"]


def test_a_sheet_may_have_a_row_a_lane(counts):
    sheet = pd.concat([LABELS] * 2).rename_axis("sample").reset_index()
    sheet["fastq"] = [f"lane{n}.fq" for n in range(24)]
    assert read(counts, sheet, "condition").y.tolist() == LABELS.tolist()
    sheet.loc[0, "condition"] = "control"
    with pytest.raises(InputError, match="differing rows for 'S1'"):
        read(counts, sheet, "condition")


def test_a_long_table_and_one_samples_quantification_are_refused(write, counts):
    long = counts[:5].stack().rename_axis(["Target Name", "Animal"]).rename("Ct").reset_index()
    long = long.assign(Well=[f"A{n}" for n in long.index], label=long["Animal"].map(LABELS))
    with pytest.raises(InputError, match="pivot"):
        read(long)
    with pytest.raises(InputError, match="one sample"):
        read(write("Name\tLength\tEffectiveLength\tTPM\tNumReads\nENST000001\t9\t8.5\t1.5\t3\n"))


def test_estimated_counts_are_counts_and_tpm_is_not(counts):
    rng, counts = np.random.default_rng(0), counts.T.to_numpy()
    shared_reads = rng.random(counts.shape) * (rng.random(counts.shape) < 0.4) * (counts > 0)
    assert detect_scale((counts + shared_reads).round(3)) == "counts"
    assert detect_scale(counts * rng.uniform(80, 120, counts.shape)) == "counts"
    assert detect_scale((1e6 * counts / counts.sum(axis=1)[:, None]).round(1)) == "intensities"


def test_of_two_id_columns_the_models_is_used(write, counts):
    table = counts.rename_axis("gene_id").reset_index().rename("G{}".format).rename_axis("symbol")
    data = read(write(table.to_csv()), known_genes=counts.index.tolist())
    assert data.X.columns.tolist() == counts.index.tolist()
