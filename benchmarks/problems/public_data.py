"""The public data sets, by name."""

from dataclasses import replace

import pandas as pd

import evoray as er
from benchmarks.common import DATA

# The sets in `outcomes`, each with its file, whether it has a sample sheet, and one target.
OUTCOMES = {
    "bladder": ("bladder.csv.gz", True, "cancer"),
    "breast_expo": ("breast_expo.csv.gz", True, "grade"),
    "breast_vdx": ("breast_vdx.csv.gz", True, "e.dmfs"),
    "gse7390": ("gse7390.arff", False, "e.tdm"),
    "liver": ("liver.csv.gz", True, "Dose.Group"),
    "microbiome": ("microbiome.tsv.gz", True, "status"),
    "stemcells": ("stemcells.csv.gz", True, "celltype"),
    **{
        name: (f"survival_{name}.csv.gz", False, "event")
        for name in ("breast_nsbcd", "lymphoma_chop", "lymphoma_dlbcl", "lymphoma_mcl")
    },
}


def read(name, groups=None):
    """`golub` is its training and test sets together."""
    if name == "golub":
        first, second = read("golub_train"), read("golub_test")
        return replace(first, X=pd.concat([first.X, second.X]), y=pd.concat([first.y, second.y]))
    if name in OUTCOMES:
        file, has_sheet, target = OUTCOMES[name]
        sheet = DATA / "outcomes" / f"{name}_samples.csv" if has_sheet else None
        return er.datasets.read(DATA / "outcomes" / file, sheet, target)
    if name.startswith("memtype"):
        folder = DATA / "proteins"
        return er.datasets.read(folder / f"{name}.fasta", folder / f"{name}_labels.csv")
    return er.datasets.read(DATA / "tables" / f"{name}.csv.gz", groups=groups)
