"""Gene panels from a dozen samples per class, against the L1 path."""

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

import evoray as er
from benchmarks.common import publish
from benchmarks.quality.models.panel_accuracy import read_table
from evoray.cluster import limit_threads

DRAWS = 30
SETS = {
    "set aside": ["all_chiaretti", "bladder", "sarcoma_nakayama", "srbct_khan"],
    "tuned": [
        "breast_expo",
        "liver",
        "lung_bhattacharjee",
        "mll_armstrong",
        "stemcells",
        "stjude_yeoh",
    ],
}
METHOD = f"""
Balanced accuracy (%) on the other samples, over {DRAWS} draws of 10 to 15 samples per class, and at
most 80% of a class, from the tables with three or more classes. The panel and the L1 path have 20
genes; the baselines are those of `select`. The way that shrinkage is estimated was chosen on the
"tuned" sets.
"""


def draw(y, count, rng):
    classes = (rng.permutation(np.flatnonzero(y == name)) for name in np.unique(y))
    return np.concatenate([rows[: min(count, int(0.8 * len(rows)))] for rows in classes])


def measure(data):
    X, y, rng, draws = data.X.to_numpy(), data.y.to_numpy(), np.random.default_rng(0), []
    for number in range(DRAWS):
        train = draw(y, 10 + number % 6, rng)
        unseen, truth = np.delete(X, train, axis=0), np.delete(y, train)
        panel = er.models.PanelClassifier(scale=data.scale).fit(X[train], y[train])
        l1_path, _, all_genes = panel.fit_baselines(X[train], y[train]).values()
        models = {"PanelClassifier": panel, "L1 path": l1_path, "All genes": all_genes}
        draws.append(
            {n: balanced_accuracy_score(truth, m.predict(unseen)) for n, m in models.items()}
        )
    return 100 * pd.DataFrame(draws).mean()


def main():
    with limit_threads(1):
        scores = {f"{n} ({part})": measure(read_table(n)) for part in SETS for n in SETS[part]}
    each = pd.DataFrame(scores).T
    means = {f"Mean, {part} sets": each[each.index.str.contains(part)].mean() for part in SETS}
    rows = pd.concat([pd.DataFrame(means).T, each]).map("{:.1f}".format).rename_axis("Data")
    publish("Gene panels from few samples", METHOD, rows.reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
