"""`read`: a file or accession in, a Dataset out."""

from pathlib import Path
from typing import Any

import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.scales import check_scale, detect_scale


def read(
    path: str | Path,
    labels: Any = None,
    target: str | None = None,
    *,
    groups: str | None = None,
    classes: Any = None,
    scale: str | None = None,
    **layout: Any,
) -> Dataset:
    """Read a CSV file with samples in rows."""
    target = target or "label"
    X = pd.read_csv(path, index_col=0, dtype={0: str, target: str})
    if classes:
        X = X[X[target].isin(classes.split(",") if isinstance(classes, str) else classes)]
    y = X.pop(target) if target in X else None
    patients = None
    if groups:
        patients = (
            X.pop(groups) if groups in X else X.index.to_series().str.extract(f"({groups})")[0]
        )
    X = pd.DataFrame(X.to_numpy(float), X.index, X.columns)
    scale = check_scale(scale) if scale else detect_scale(X)
    return Dataset(X, y, patients, scale, source=Path(path).name, genes_in="columns")
