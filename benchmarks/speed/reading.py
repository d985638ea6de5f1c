"""Reading expression tables from CSV, beside pandas and pyarrow."""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import evoray as er
from benchmarks.common import best_time, publish

METHOD = """
Made-up log intensities with five decimals, from a file in the page cache to a samples x genes
matrix, with the values checked equal. evoray's time includes finding the delimiter, header,
orientation, labels and scale, and looking for clinical columns; the peers only parse. The aim is
about 2 s for the largest table, whichever way it lies. Best of three, or one run where a run takes
seconds. The second table counts imports, in a new process.
"""
CASES = [
    (307, 54_675, "rows", ".csv"),
    (307, 54_675, "columns", ".csv"),
    (72, 7_129, "rows", ".csv"),
    (72, 7_129, "columns", ".csv"),
    (72, 7_129, "columns", ".csv.gz"),
    (62, 2_000, "rows", ".csv"),
]
FRESH = {
    "evoray, new process (s)": "import evoray; evoray.datasets.read(sys.argv[1])",
    "pandas, new process (s)": "import pandas; pandas.read_csv(sys.argv[1], index_col=0)",
}


def write(path, values, genes_in):
    samples = [f"GSM{n}" for n in range(len(values))]
    genes = [f"{n}_at" for n in range(values.shape[1])]
    down, across, grid = (
        (genes, samples, values.T) if genes_in == "rows" else (samples, genes, values)
    )
    cells = pc.cast(pa.array(grid.ravel()), pa.string())
    rows = pc.binary_join(
        pa.ListArray.from_arrays(range(0, grid.size + 1, len(across)), cells), ","
    )
    lines = [
        ",".join(["id", *across]),
        *map(",".join, zip(down, rows.to_pylist(), strict=True)),
        "",
    ]
    content = "\n".join(lines).encode()
    path.write_bytes(gzip.compress(content, 4) if path.suffix == ".gz" else content)


def with_evoray(path):
    return er.datasets.read(path).X.to_numpy()


def with_pandas(path):
    return pd.read_csv(path, index_col=0).to_numpy()


def with_pyarrow(path):
    table = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(block_size=1 << 24))
    return table.drop_columns("id").to_pandas().to_numpy()


def seconds(read, path, expected):
    results = []
    first = best_time(lambda: results.append(read(path)), repeats=1)
    found = results.pop()
    np.testing.assert_allclose(found if len(found) == len(expected) else found.T, expected, 1e-14)
    return first if first > 1.5 else min(first, best_time(lambda: read(path), repeats=2))


def in_new_process(code, path):
    command = [sys.executable, "-c", f"import sys; {code}", path]
    return f"{best_time(lambda: subprocess.run(command, check=True), repeats=1):.2f}"


def main():
    er.datasets.load_demo()
    rows, fresh = [], []
    for samples, genes, genes_in, suffix in CASES:
        values = np.random.default_rng(0).normal(7, 2, (samples, genes)).round(5)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"table{suffix}"
            write(path, values, genes_in)
            ours, pandas, arrow = (
                seconds(read, path, values) for read in (with_evoray, with_pandas, with_pyarrow)
            )
            case = {
                "Samples x genes": f"{samples} x {genes:,}",
                "File": f"{suffix}, genes in {genes_in}",
            }
            if samples > 100:
                fresh.append(
                    case | {name: in_new_process(code, path) for name, code in FRESH.items()}
                )
        rows.append(
            {
                **case,
                "evoray (s)": f"{ours:.3f}",
                "pandas.read_csv (s)": f"{pandas:.3f}",
                "pyarrow.csv (s)": f"{arrow:.3f}",
                "Against pandas": f"{pandas / ours:.1f}x",
                "Against pyarrow": f"{arrow / ours:.1f}x",
            }
        )
    publish("Reading tables", METHOD, rows, fresh)


if __name__ == "__main__":
    main()
