"""Times fast-select or propy3 on the input in a JSON file."""

import json
import os
import sys
import time
from pathlib import Path

os.environ["NUMBA_NUM_THREADS"] = "1"


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def select(X, y):
    import numpy as np
    from fast_select import CFS, mRMR

    X, y, found = np.array(X), np.array(y), {}
    for name, model, attribute in (
        ("MRMR", mRMR(50, backend="cpu"), "top_features_"),
        ("CFS", CFS(backend="cpu"), "selected_indices_"),
    ):
        model.fit(X[:, :60].copy(), y)  # compiles
        _, seconds = timed(model.fit, X, y)
        found[name] = {"selected": getattr(model, attribute).tolist(), "seconds": seconds}
    return found


def pseaac(sequences):
    from propy import AALetter, PseudoAAC

    found = {"residues": AALetter}
    for kind, describe in ("1", PseudoAAC._GetPseudoAAC), ("2", PseudoAAC.GetAPseudoAAC):
        percent, seconds = timed(lambda f: [list(f(s, 25).values()) for s in sequences], describe)
        found[kind] = {"percent": percent, "seconds": seconds}
    return found


task = {"select": select, "pseaac": pseaac}[sys.argv[1]]
print(json.dumps(task(**json.loads(Path(sys.argv[2]).read_text()))))
