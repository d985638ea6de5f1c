"""How often `evaluate`'s intervals hold the scores of the model fitted to all samples."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

import evoray as er
from benchmarks.common import publish
from evoray.studies.validation.design import Design
from evoray.studies.validation.outcomes.kinds import outcome_of
from evoray.studies.validation.scoring import score

STUDIES, GENES, NEW_SAMPLES = 100, 200, 5000
METHOD = f"""
{STUDIES} made-up studies per row, each of {GENES} genes. Five of these carry the effect: each
shifts between two classes, or adds to the number or the log hazard, by that many standard
deviations. With an effect of 0, the outcome is as good as shuffled. About 40% of survival times are
censored. A patient's three samples have one outcome and like values. The truth is the score, on
{NEW_SAMPLES:,} new samples, of a panel of 10 genes fitted to the whole study. Coverage is the share
of 95% intervals that hold it, with a standard error of 0.02; the last column has the lowest among
all the outcome's metrics. The allowances in the intervals were set on other draws.

The second table is of the paired test. Each study has 100 samples and a clinical variable with an
effect of 1. The true gain is that of the panel over the clinical variable alone. "Found" is the
share of studies in which the genes are said to add something.
"""
PANELS = {
    "classes": er.models.PanelClassifier,
    "numbers": er.models.PanelRegressor,
    "survival": er.models.PanelSurvival,
}
evaluate = partial(er.evaluate, cluster="inline")


class Case(NamedTuple):
    outcome: str
    samples: int
    effect: float
    per_patient: int = 1
    clinical: float = 0.0
    """The effect of the last column."""
    seed: int = 1


CASES = [
    *(Case("classes", 60, effect) for effect in (0, 0.8, 1.5)),
    *(Case("numbers", *size, seed=2) for size in ((80, 0), (80, 0.5), (150, 1), (120, 0.7, 3))),
    *(Case("survival", 100, effect) for effect in (0, 0.5)),
]
GAIN_CASES = [Case("numbers", 100, effect, clinical=1, seed=2) for effect in (0, 0.3)]


def draw(rng, case):
    patients = case.samples // case.per_patient
    X = rng.normal(size=(patients, GENES))
    weights = np.r_[[case.effect] * 5, np.zeros(GENES - 6), case.clinical]
    if case.outcome == "classes":
        y = np.arange(patients) % 2
        X += weights * y[:, None]
    elif case.outcome == "numbers":
        y = X @ weights + rng.normal(size=patients)
    else:
        time, end = rng.exponential(np.exp(-X @ weights)), rng.uniform(0, 3, patients)
        y = er.models.survival_target(time <= end, np.minimum(time, end))
    groups = np.repeat(np.arange(patients), case.per_patient)
    X = X[groups] + (case.per_patient > 1) * rng.normal(0, 0.3, (len(groups), GENES))
    return X, y[groups], groups if case.per_patient > 1 else None


def truth(model, study, new, kind):
    fitted, outcome = clone(model).fit(*study), outcome_of(kind, new[1])
    answer = outcome.predict("truth", fitted, new[0], outcome.reference(fitted, study[0]))
    return score("truth", Design.of_test_set(outcome, range(len(outcome)), None, 0), [answer])


def studies(case):
    rng = np.random.default_rng(case.seed)
    for _ in range(STUDIES):
        yield draw(rng, case)


def new_samples(case):
    X, y, _ = draw(np.random.default_rng([case.seed, 1]), case._replace(samples=NEW_SAMPLES))
    if case.outcome == "survival":  # A Cox regression takes as long as there are distinct times.
        y["time"] = pd.qcut(y["time"], 50, labels=False)
    return X, y


def measure(case):
    model, tables = PANELS[case.outcome](10, scale="logged"), []
    new = new_samples(case)
    for study in studies(case):
        result = evaluate(model, *study)
        tables.append(result.table.assign(truth=truth(model, study, new, case.outcome).scores))
    table = pd.concat(tables).dropna()
    table["covered"] = table["truth"].between(table["low"], table["high"])
    means = table.groupby("metric").mean()
    headline = means.loc[result.metric]
    return {
        "Metric": result.metric_name,
        "Samples": f"{case.samples}{f', {case.per_patient} per patient' * (case.per_patient > 1)}",
        "Effect": case.effect,
        "Mean truth": f"{headline['truth']:.3f}",
        "Mean estimate": f"{headline['value']:.3f}",
        "Coverage": f"{headline['covered']:.2f}",
        "Least": f"{means['covered'].min():.2f}, {means['covered'].idxmin()}",
    }


def measure_gain(case):
    models, gains = (
        [PANELS[case.outcome](n, clinical=[GENES - 1], scale="logged") for n in (10, 0)],
        [],
    )
    new = new_samples(case)
    for study in studies(case):
        both, alone = (evaluate(model, *study) for model in models)
        true = [truth(model, study, new, case.outcome).headline.value for model in models]
        gains.append([*both.gain_over(alone)[:3], true[0] - true[1]])
    value, low, high, true_gain = np.transpose(gains)
    return {
        "Metric": both.metric_name,
        "Effect of the genes": case.effect,
        "Mean true gain": f"{true_gain.mean():.3f}",
        "Mean estimate": f"{value.mean():.3f}",
        "Coverage": f"{((low <= true_gain) & (true_gain <= high)).mean():.2f}",
        "Found": f"{(low > 0).mean():.2f}",
    }


if __name__ == "__main__":
    tables = [*map(measure, CASES)], [*map(measure_gain, GAIN_CASES)]
    publish("Honesty of cross-validated accuracy", METHOD, *tables)
