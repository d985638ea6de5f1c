"""Panels for survival and for numbers against the lasso, on unseen samples."""

import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV, lars_path
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

import evoray as er
from benchmarks.common import DATA, publish, use_peer_packages
from evoray.cluster import limit_threads

GENES, REPEATS = 20, 5
FOLDER = DATA / "outcomes"
SURVIVAL = {
    "breast_dbcd": "set aside",
    "lymphoma_chop": "set aside",
    "breast_nsbcd": "tuned",
    "lymphoma_dlbcl": "tuned",
    "lymphoma_mcl": "tuned",
}
NUMBERS = {
    ("liver", "Cholesterol.mg.dL."): "set aside",
    ("liver", "TBA.umol.L."): "set aside",
    ("liver", "TP.g.dL."): "set aside",
    ("liver", "AST.IU.L."): "set aside",
    ("liver", "ALP.IU.L."): "set aside",
    ("breast_nki", "age"): "set aside",
    ("labour", "DOS"): "tuned",
    ("liver", "ALB.g.dL."): "tuned",
    ("liver", "BUN.mg.dL."): "tuned",
    ("breast_expo", "age"): "tuned",
}
METHOD = f"""
On unseen samples, {REPEATS} x 5 folds (`labour` by patient), at most {GENES} genes. Concordance is
Harrell's, by scikit-survival, averaged over folds; R² pools a repeat's predictions. All methods
share the folds and `ExpressionScaler`. The lasso, from scikit-survival or scikit-learn, is the last
point of its path with at most {GENES} genes. Ridge has all genes, and a penalty chosen by
leave-one-out error or, for Cox, by marginal likelihood. The method and its priors were chosen on
the "tuned" sets. The two survival sets that were set aside led to one later change, scaling the
noise by events in place of samples; before it, the panel led the lasso there by 0.007.
"Shuffled" is the panel on one repeat with the outcomes in random order.
"""


def read_survival(name):
    table = pd.read_csv(FOLDER / f"survival_{name}.csv.gz", index_col=0)
    y = er.models.survival_target(table.pop("event"), table.pop("time"))
    return table.to_numpy(), y, None


def read_numbers(name, target):
    table = pd.read_csv(FOLDER / f"{name}.csv.gz", index_col=0)
    sheet = pd.read_csv(FOLDER / f"{name}_samples.csv", index_col=0).dropna(subset=target)
    table = table.T if name.startswith("breast") else table
    return table.loc[sheet.index].to_numpy(), sheet[target].to_numpy(float), sheet.get("patient")


def cox_lasso(**settings):
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    return CoxnetSurvivalAnalysis(l1_ratio=1.0, **settings)


def last_small_enough(path):
    return path[:, np.append(np.count_nonzero(path, axis=0) > GENES, True).argmax() - 1]


def predict_fold(X, y, groups, train, test):
    kind = er.models.PanelSurvival if y.dtype.names else er.models.PanelRegressor
    groups = None if groups is None else groups.to_numpy()[train]
    panel = kind(GENES).fit(X[train], y[train], groups)
    seen, unseen = panel.scaler_.transform(X[train]), panel.scaler_.transform(X[test])
    if y.dtype.names:
        lasso = unseen @ last_small_enough(cox_lasso(alpha_min_ratio=0.2).fit(seen, y[train]).coef_)
        ridge = panel.fit_baselines(X[train], y[train])["all genes, ridge Cox"].predict(X[test])
    else:
        mean = y[train].mean()
        path = lars_path(seen, y[train] - mean, method="lasso", max_iter=3 * GENES)[2]
        lasso = mean + unseen @ last_small_enough(path)
        ridge = RidgeCV(np.geomspace(1, 1e6, 25)).fit(seen, y[train]).predict(unseen)
    return {"Panel": panel.predict(X[test]), "Lasso": lasso, "Ridge, all genes": ridge}


def score_repeat(X, y, groups, seed, predict=predict_fold):
    from sksurv.metrics import concordance_index_censored

    is_survival = bool(y.dtype.names)
    kind = StratifiedKFold if is_survival else KFold if groups is None else GroupKFold
    splitter = kind(5, shuffle=True, random_state=seed)
    splits = list(splitter.split(X, y["event"] if is_survival else y, groups))
    folds, tests = [predict(X, y, groups, *split) for split in splits], [t for _, t in splits]

    def score(predictions):
        if not is_survival:
            return r2_score(y[np.concatenate(tests)], np.concatenate(predictions))
        pairs = zip((y[test] for test in tests), predictions, strict=True)
        return np.mean([concordance_index_censored(t["event"], t["time"], p)[0] for t, p in pairs])

    return {model: score([fold[model] for fold in folds]) for model in folds[0]}


def shuffled_fold(X, y, groups, train, test):
    kind = er.models.PanelSurvival if y.dtype.names else er.models.PanelRegressor
    return {"Shuffled": kind(GENES).fit(X[train], y[train]).predict(X[test])}


def accuracy(X, y, groups):
    repeats = [score_repeat(X, y, groups, seed) for seed in range(REPEATS)]
    shuffled = score_repeat(X, np.random.default_rng(0).permutation(y), groups, 0, shuffled_fold)
    return pd.DataFrame(repeats).mean().to_dict() | shuffled


def table(metric, sets):
    scores = pd.DataFrame({name: accuracy(*data) for name, data in sets.items()}).T
    means = {
        f"Mean, {part or 'all'}": scores[scores.index.str.contains(part)].mean()
        for part in ("", "set aside", "tuned")
    }
    rows = pd.concat([pd.DataFrame(means).T, scores]).map("{:.3f}".format)
    return rows.rename_axis(metric).reset_index().to_dict("records")


def survival_sets():
    return {f"{name} ({part})": read_survival(name) for name, part in SURVIVAL.items()}


def number_sets():
    return {
        f"{name} {target.partition('.')[0]} ({part})": read_numbers(name, target)
        for (name, target), part in NUMBERS.items()
    }


def main():
    use_peer_packages("survival")
    with warnings.catch_warnings(action="ignore"), limit_threads(1):
        tables = table("Concordance", survival_sets()), table("R²", number_sets())
    publish("Panels for survival and numbers", METHOD, *tables)


if __name__ == "__main__":
    main()
