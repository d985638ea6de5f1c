"""The public data sets, by name."""

from dataclasses import replace

import pandas as pd

import evoray as er
from benchmarks.common import DATA


def read(name, groups=None):
    """`golub` is its training and test sets together."""
    if name == "golub":
        first, second = read("golub_train"), read("golub_test")
        return replace(first, X=pd.concat([first.X, second.X]), y=pd.concat([first.y, second.y]))
    if name.startswith("memtype"):
        folder = DATA / "proteins"
        return er.datasets.read(folder / f"{name}.fasta", folder / f"{name}_labels.csv")
    return er.datasets.read(DATA / "tables" / f"{name}.csv.gz", groups=groups)
