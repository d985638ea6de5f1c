"""Input past a stated limit is refused by a process that lacks the memory to attempt it."""

import gzip
import json
import os
import subprocess
import sys

import pytest

CASES = {
    "dimensions": "er.Subset(10**10, max_size=10**10)",
    "population": "er.searchers.PSO(population=10**9)",
    "batch": "er.minimize(sum, er.Box(np.zeros(10**6), 1), er.searchers.PSO(10**5), budget=10**6)",
    "populations": "er.minimize(sum, er.Box([0], 1), populations=10**9)",
    "runs": "er.compare(['ga', 'pso'], [(sum, er.Box([0], 1))], budget=10, repeats=10**9)",
    "bbob": "er.studies.bbob(dim=10**6)",
    "panel": "er.models.PanelClassifier(max_features=900).fit(np.random.rand(8, 999), [0, 1] * 4)",
    "nodes": "er.models.MarkovClustering(affinity='precomputed').fit(coo_array((10**9, 10**9)))",
    "samples": "er.models.MarkovClustering().fit(np.zeros((10**6, 2)))",
    "lags": "er.models.PseAAC(lags=10**9).fit_transform(['ACDE'])",
    "values": "er.datasets.read('sparse.arff')",
    "expansion": "er.datasets.read('bomb.csv.gz')",
    "file": "er.datasets.read('huge.csv')",
}
SCRIPT = """
import json, resource, sys
import numpy as np
from scipy.sparse import coo_array
import evoray as er

resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9,) * 2)
errors = {}
for name, code in json.loads(sys.argv[1]).items():
    try:
        errors[name] = repr(eval(code))
    except Exception as error:
        errors[name] = f"{type(error).__name__}: {error}"
print(json.dumps(errors))
"""


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    attributes = "".join(f"@attribute a{i} numeric\n" for i in range(50_000))
    (folder / "sparse.arff").write_text(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 50_000)
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(b"0," * 2**24) * 100)
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(5 * 10**9)
    command = [sys.executable, "-c", SCRIPT, json.dumps(CASES)]
    return json.loads(
        subprocess.check_output(command, cwd=folder, env=os.environ | {"OMP_NUM_THREADS": "1"})
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
@pytest.mark.parametrize("case", CASES)
def test_refused_under_a_memory_cap(errors, case):
    assert errors[case].startswith("InputError"), errors[case]
    assert any(word in errors[case] for word in ("limit", "at most", " to ")), errors[case]
