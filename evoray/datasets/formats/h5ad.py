"""AnnData's h5ad files."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.files import open_file
from evoray.datasets.limits import check_shape
from evoray.datasets.names import listed, text_index
from evoray.datasets.request import Request
from evoray.datasets.tables.matrices import build_table, pick_gene_names
from evoray.errors import InputError, import_extra

HDF5 = b"\x89HDF\r\n\x1a\n"


def recognises(path: str) -> bool:
    if "://" in path or not Path(path).expanduser().is_file():
        return path.lower().endswith(".h5ad")
    with open_file(path) as file:
        return file.read(len(HDF5)) == HDF5


def read(path: str, request: Request) -> Dataset:
    anndata = import_extra("anndata", "h5ad")
    with open_file(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About older layouts, which it converts.
        try:
            _check_size(request.name, file)
            whole = anndata.read_h5ad(file)
        except InputError:
            raise
        except Exception as error:  # anndata passes on whatever h5py or its own code raises.
            raise InputError(f"{request.name} cannot be read as h5ad: {error}") from error
    layers = {"X": whole.X, **whole.layers, "raw": whole.raw and whole.raw.X}
    layers = {title: matrix for title, matrix in layers.items() if matrix is not None}
    layer = request.sheet or "X"
    if layer not in layers:
        raise InputError(f"{request.name} has no layer {layer!r}: `sheet=` takes {listed(layers)}")

    matrix, var = layers[layer], whole.raw.var if layer == "raw" else whole.var
    check_shape(request.name, *matrix.shape)
    matrix = matrix.astype(float)
    values = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    if np.isinf(values).any():
        raise InputError(f"{request.name} has infinite values, perhaps logarithms of zero")
    field = pick_gene_names(var.columns)
    return build_table(
        request,
        values,
        text_index(whole.obs_names),
        text_index(var.index),
        "columns",
        pd.DataFrame({str(title): text_index(column) for title, column in whole.obs.items()}),
        symbols=None if field is None else text_index(var.iloc[:, field]),
    )


def _check_size(name: str, file: Any) -> None:
    import h5py

    with h5py.File(file) as content:
        if "obs" not in content:
            raise InputError(f"{name} is HDF5 but not h5ad: convert it with anndata or scanpy")
        for matrix in (content.get("X"), content.get("raw/X"), *content.get("layers", {}).values()):
            if matrix is not None:
                shape = getattr(matrix, "shape", None) or matrix.attrs.get("shape", (0, 0))
                check_shape(name, int(shape[0]), int(shape[1]))
