"""Each paper's figure, ours on unseen samples, and plain baselines on the same samples."""

from typing import NamedTuple

from benchmarks.common import publish
from benchmarks.problems.public_data import read
from evoray.studies.discovery.study import discover
from evoray.studies.validation.classification.study import classify

METHOD = """
Every model has its default settings and seed 0. Cells give accuracy / balanced accuracy on
samples that no step has seen; the two baselines get the same folds or test set, and PseAAC
features for proteins. The papers' figures are accuracies under protocols that leak or are not
stated, and papers 3 and 4 used other data, so they are context and not a like-for-like target.
Defaults were chosen while looking at cross-validation on public tables that include these, so
expect a little less on new data. Purity grows with the number of clusters; its level for
shuffled labels is beside it.
"""
BASELINES = {"svm": "Linear SVM", "elastic-net": "Elastic net"}


class Case(NamedTuple):
    model: str
    reported: str
    data: str
    test: str | None = None
    repeats: int = 3
    groups: str | None = None


CASES = [
    Case("epnet", "0.921 (35 of 38)", "golub_train", "golub_test"),
    Case("mongoose", "0.962", "colon_alon", repeats=1),
    Case("mongoose", "0.962", "colon_alon", repeats=1, groups=r"\d+"),
    Case("mongoose", "0.946", "breast_vantveer_train", "breast_vantveer_test"),
    Case("membrane", "0.76 (other proteins)", "memtype_train", "memtype_test"),
    Case("parallel-xgb", "1.00 (other lung data)", "lung_gordon"),
    Case("hybrid-svm", "0.60", "golub"),
    Case("hybrid-svm", "0.75", "lung_uci"),
]
PAPERS = {"epnet": 1, "mongoose": 2, "membrane": 3, "parallel-xgb": 4, "hybrid-svm": 5}
REPORTED_PURITY = {"golub": "0.97", "lung_uci": "0.93"}


def accuracy_row(case):
    data, test = read(case.data, case.groups), case.test and read(case.test)
    models = [case.model, *BASELINES]
    result = classify(data, models, test, repeats=case.repeats, cluster="inline")
    table, count = result.table, len(result.evaluations[case.model].samples)
    cells = table["accuracy"].map("{:.3f} / ".format) + table["balanced_accuracy"].map(
        "{:.3f}".format
    )
    protocol = case.test or f"{case.repeats} x 5 folds{', by patient' if case.groups else ''}"
    return {
        "Paper": f"{PAPERS[case.model]}, `{case.model}`",
        "Data": case.data,
        "Tested on": f"{protocol} ({count:,})",
        "The paper's figure": case.reported,
        "evoray": cells[case.model],
        "95% interval, balanced": "{low:.2f} to {high:.2f}".format(**table.loc[case.model]),
        **{title: cells[name] for name, title in BASELINES.items()},
    }


def purity_row(name):
    result = discover(read(name), cluster="inline")
    return {
        "Paper 5's clusters": name,
        "The paper's purity": REPORTED_PURITY[name],
        "`evoray discover`, which sees no labels": f"{result.scores['purity']:.3f}",
        "Shuffled labels": f"{result.chance['purity']:.3f}",
        "NMI": f"{result.scores['nmi']:.3f}",
        "Clusters": result.n_clusters,
    }


def main():
    rows = [accuracy_row(case) for case in CASES]
    publish("The five papers", METHOD, rows, [purity_row(name) for name in REPORTED_PURITY])


if __name__ == "__main__":
    main()
