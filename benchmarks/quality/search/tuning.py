"""Tuning XGBoost and an SVM: `auto` beside Optuna's default sampler."""

import warnings

import numpy as np
import optuna
import sklearn
import xgboost
from scipy.stats import rankdata, wilcoxon
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import evoray as er
from benchmarks.common import publish

BUDGET = 100
SEEDS = range(10)
SAMPLES = 200

BOOSTING = {
    "eta": er.Real(0.01, 1, log=True),
    "max_depth": er.Integer(1, 6),
    "min_child_weight": er.Real(0.1, 20, log=True),
    "subsample": er.Real(0.3, 1),
    "colsample_bytree": er.Real(0.1, 1),
    "lambda": er.Real(1e-3, 100, log=True),
    "grow_policy": er.Choice(["depthwise", "lossguide"]),
}
SVM = {
    "kernel": er.Choice(["rbf", "poly", "sigmoid"]),
    "C": er.Real(1e-2, 1e3, log=True),
    "gamma": er.Real(1e-4, 10, log=True),
    "degree": er.Integer(2, 4, when={"kernel": ["poly"]}),
    "coef0": er.Real(-1, 1, when={"kernel": ["poly", "sigmoid"]}),
}


def tables():
    diabetes, progress = datasets.load_diabetes(return_X_y=True)
    digits, digit = datasets.load_digits(return_X_y=True)
    wine, cultivar = datasets.load_wine(return_X_y=True)
    whole = {
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "diabetes": (diabetes, progress > np.median(progress)),
        "digits, odd or even": (digits, digit % 2),
        "iris": datasets.load_iris(return_X_y=True),
        "wine": (wine, cultivar),
    }
    for name, (X, y) in whole.items():
        rows = np.random.default_rng(0).permutation(len(y))[:SAMPLES]
        yield name, scale(X[rows]), y[rows].astype(int)


def boosting_loss(X, y):
    """Log loss on a held-out 40% after 15 rounds."""
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.4, random_state=0, stratify=y
    )
    train, test = xgboost.DMatrix(X_train, y_train), xgboost.DMatrix(X_test)
    fixed = {"objective": "multi:softprob", "num_class": y.max() + 1, "nthread": 1, "max_bin": 16}

    def loss(settings):
        chances = xgboost.train(fixed | settings, train, 15).predict(test)
        with np.errstate(divide="ignore"):
            return float(-np.log(chances[np.arange(len(y_test)), y_test]).mean())

    return loss


def svm_loss(X, y):
    """The error rate over three folds."""
    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))

    def loss(settings):
        model = SVC(max_iter=2000, **settings)
        errors = [(model.fit(X[a], y[a]).predict(X[b]) != y[b]).sum() for a, b in folds]
        return sum(errors) / len(y)

    return loss


def suggest(trial, space):
    settings = {}
    for name, part in space.items():
        if any(settings[parent] not in options for parent, options in (part.when or {}).items()):
            continue
        if isinstance(part, er.Choice):
            settings[name] = trial.suggest_categorical(name, part.options)
        else:
            draw = trial.suggest_int if isinstance(part, er.Integer) else trial.suggest_float
            settings[name] = draw(name, part.low, part.high, log=part.log)
    return settings


def with_optuna(loss, space, seed):
    default = type(optuna.create_study().sampler)
    study = optuna.create_study(sampler=default(seed=seed))
    study.optimize(lambda trial: loss(suggest(trial, space)), n_trials=BUDGET)
    return study.best_value


def with_auto(loss, space, seed):
    return er.minimize(loss, space, "auto", BUDGET, seed, show_progress=False).value


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", sklearn.exceptions.ConvergenceWarning)
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    rows, ranks = [], []
    for model, make, space in [("XGBoost", boosting_loss, BOOSTING), ("SVM", svm_loss, SVM)]:
        for name, X, y in tables():
            loss = make(X, y)
            found = [
                [tune(loss, space, seed) for tune in (with_auto, with_optuna)] for seed in SEEDS
            ]
            ranks.append(rankdata(found, axis=1).mean(axis=0))
            means = [f"{mean:.4f}" for mean in np.mean(found, axis=0)]
            rows.append(row(f"{model}, {name}", means, ranks[-1]))
    rows.append(row("**All**", ["", ""], np.mean(ranks, axis=0)))
    publish(
        "Tuning XGBoost and an SVM",
        f"{BUDGET} evaluations, {len(SEEDS)} seeds, at most {SAMPLES} samples of each set. XGBoost "
        "has seven settings and is scored by held-out log loss; the SVM has five, two of them "
        "conditional, and is scored by three-fold error. Optuna sees each result before its next "
        "trial, while `auto` proposes batches. Ranks are within a seed; lower is better. "
        f"Wilcoxon's test over the ten problems: p = {wilcoxon(*np.transpose(ranks)).pvalue:.2g}.",
        rows,
    )


def row(problem, means, ranks):
    return {
        "Problem": problem,
        "Best loss, `auto`": means[0],
        "Best loss, Optuna": means[1],
        "Mean rank, `auto`": f"{ranks[0]:.2f}",
        "Mean rank, Optuna": f"{ranks[1]:.2f}",
    }


if __name__ == "__main__":
    main()
