"""`evoray select` and `evoray demo` as a user runs them: wall time and memory."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import DATA, publish

METHOD = """
Whole commands in a new process: imports, reading, the panel, 3 x 5 outer folds with their
baselines and smaller panels and, for `select`, the saved model and the report. Memory is the peak
of the proportional set sizes summed over the process and its children, Ray's included. The large
table is made-up intensities in a CSV file. A first `select`, not shown, fills the caches.
"""
SURVIVAL = DATA / "outcomes/survival_lymphoma_dlbcl.csv.gz", "--time", "time", "--event", "event"


def write_table(path, samples=307, genes=54_675):
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(samples) < 14, "normal", "tumour")
    logs = rng.normal(7, 2, genes) + 0.6 * rng.standard_normal((samples, genes))
    logs[:14, :200] += rng.normal(0, 0.6, 200)
    numbers = np.array([f"{2 ** (step / 1000):.6g}" for step in range(20_000)], dtype=object)
    with path.open("w") as file:
        print("sample", *(f"p{gene}_at" for gene in range(genes)), "label", sep=",", file=file)
        for row, steps in enumerate((1000 * logs).astype(int).clip(0, 19_999)):
            print(f"s{row}", ",".join(numbers[steps]), labels[row], sep=",", file=file)
    return path


def measure(name, *arguments):
    start, peak = time.perf_counter(), 0
    command = psutil.Popen([sys.executable, "-m", "evoray", *arguments], stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [command, *command.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        with contextlib.suppress(psutil.TimeoutExpired):
            assert command.wait(0.25) == 0
    seconds = time.perf_counter() - start
    return {"Command": name, "Seconds": f"{seconds:.1f}", "Memory (GB)": f"{peak / 1e9:.2f}"}


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, colon = Path(name), DATA / "tables" / "colon_alon.csv.gz"
        large = write_table(folder / "large.csv")
        measure("first", "select", colon, "--repeats", "1", "--out", folder / "first")
        rows = [
            measure("select, colon_alon (62 x 2,000)", "select", colon, "--out", folder / "colon"),
            measure("select, 307 x 54,675", "select", large, "--out", folder / "large"),
            measure(
                "select, survival, DLBCL (240 x 7,399)",
                "select",
                *SURVIVAL,
                "--out",
                folder / "dlbcl",
            ),
            measure("demo, on the embedded Ray", "demo"),
        ]
    publish("Selecting a panel from the command line", METHOD, rows)


if __name__ == "__main__":
    main()
