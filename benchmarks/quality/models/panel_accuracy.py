"""Gene panels against the lasso and the usual GA recipe, on unseen samples."""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, lasso_path
from sklearn.neighbors import KNeighborsClassifier

import evoray as er
from benchmarks.common import publish
from benchmarks.problems.public_data import OUTCOMES, read
from evoray.models.baselines import l1_path_genes
from evoray.models.folds import inner_folds
from evoray.models.selection.fitness import CompiledFitness
from evoray.studies.validation.cross_validation import cross_validate
from evoray.studies.validation.design import design_folds
from evoray.studies.validation.outcomes.base import FoldPrediction

GENES = 20
SMALLEST_CLASS = 7
UNTUNED = ["bladder", "gse7390", "lymphoma_chop", "lymphoma_dlbcl", "lymphoma_mcl"]
SETS = {
    "untuned": UNTUNED,
    "tuned": [
        *(name for name in OUTCOMES if name not in UNTUNED),
        "colon_alon",
        "golub_train",
        "golub_test",
        "breast_gravier",
        "stjude_yeoh",
        "sarcoma_nakayama",
        "all_chiaretti",
        "breast_vantveer_train",
        "breast_vantveer_test",
        "lung_gordon",
        "lung_bhattacharjee",
        "mll_armstrong",
        "srbct_khan",
        "cns_pomeroy",
    ],
}
METHOD = """
Balanced accuracy (%) on unseen samples, 10 x 5-fold cross-validation, at most 20 genes, classes
under 7 samples left out. All methods share the folds and `ExpressionScaler`. "Lasso" follows the
class-balanced least-squares (group) lasso path over all genes, and "L1 logistic" the one-against-
rest logistic path over the 2,000 best by F-test; both stop at 20 genes and are refitted by
logistic regression. "GA recipe" spends 3,000 evaluations of a GA on the cross-validated balanced
accuracy of 5-NN over the 200 best by F-test, and classifies by 5-NN.

`PanelClassifier`'s method and priors were chosen on the "tuned" sets, so its lead there flatters
it, most of all on the 19 samples of `breast_vantveer_test`. The classes of the "untuned" sets had
no part in those choices, though the survival times of four did. Folds here ignore batches and
replicates.
"""


def lasso_genes(values, codes, size):
    """Follow the class-balanced (group) lasso's path until `size` genes are in."""
    counts = np.bincount(codes)
    weights = len(codes) / len(counts) / counts[codes]
    roots = np.sqrt(weights)[:, None]
    values = np.asfortranarray((values - weights @ values / len(codes)) * roots)
    targets = np.asfortranarray((np.eye(len(counts))[codes] - 1 / len(counts)) * roots)
    targets = targets[:, 1] if len(counts) == 2 else targets
    strengths = np.linalg.norm(np.atleast_2d(targets.T @ values), axis=0)
    coefficients = None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for alpha in max(strengths.max(), 1e-9) / len(codes) * np.geomspace(0.95, 0.01, 45):
            path = lasso_path(
                values, targets, alphas=[alpha], coef_init=coefficients, precompute=False, tol=1e-3
            )
            coefficients = path[1][..., 0]
            strengths = np.linalg.norm(np.atleast_2d(coefficients), axis=0)
            if np.count_nonzero(strengths) >= min(size, len(strengths)):
                break
    return np.argsort(-strengths)[: np.clip(np.count_nonzero(strengths), 1, size)]


def ga_recipe_genes(values, codes):
    fitness = CompiledFitness(KNeighborsClassifier(), values, codes, inner_folds(codes))
    space = er.Subset(values.shape[1], GENES)
    return er.maximize(
        lambda batch: fitness.scores(batch.indices).round(12), space, "ga", 3000, 0, vectorized=True
    ).best


def predict_fold(values, codes, scale, train, test):
    panel = er.models.PanelClassifier(GENES, scale=scale, cluster="inline")
    y = codes[train]
    calls, chances = panel.fit(values[train], y).predict(values[test]), {}
    seen, unseen = (
        panel.scaler_.transform(values[rows])[:, panel.scaler_.varying_] for rows in (train, test)
    )
    with warnings.catch_warnings(action="ignore"):
        ranked = np.argsort(-f_classif(seen, y)[0])
        logistic = ranked[l1_path_genes(seen[:, ranked[:2000]], y, GENES)]
    for name, genes in {"Lasso": lasso_genes(seen, y, GENES), "L1 logistic": logistic}.items():
        model = LogisticRegression(class_weight="balanced", max_iter=2000).fit(seen[:, genes], y)
        chances[name] = model.predict_proba(unseen[:, genes])
    genes = ranked[:200][ga_recipe_genes(seen[:, ranked[:200]], y)]
    neighbours = KNeighborsClassifier().fit(seen[:, genes], y)
    chances["GA recipe"] = neighbours.predict_proba(unseen[:, genes])
    others = {name: FoldPrediction(each.argmax(axis=1)) for name, each in chances.items()}
    return {"PanelClassifier": FoldPrediction(calls), **others}


def read_table(name):
    data = read(name)
    return data.subset((data.y.map(data.y.value_counts()) >= SMALLEST_CLASS).to_numpy())


def measure(data):
    design = design_folds(data.X, data.y, None, folds=5, repeats=10, seed=0)
    task = partial(predict_fold, data.X.to_numpy(), design.outcome.truth, data.scale)
    results = cross_validate(task, None, design, "inline", None)
    return {model: 100 * each.scores["balanced_accuracy"] for model, each in results.items()}


def row(label, scores):
    means = {model: np.mean([each[model] for each in scores]) for model in scores[0]}
    return {"Data": label, **{model: f"{mean:.1f}" for model, mean in means.items()}}


def main():
    scores = {name: measure(read_table(name)) for names in SETS.values() for name in names}
    means = [row(f"Mean, {part} sets", [scores[n] for n in names]) for part, names in SETS.items()]
    each = [row(f"{n} ({part})", [scores[n]]) for part, names in SETS.items() for n in names]
    publish("Gene panel accuracy", METHOD, means, each)


if __name__ == "__main__":
    main()
