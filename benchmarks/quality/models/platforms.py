"""Panels carried to a second cohort, from another platform or with another mix of classes."""

import json
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from itertools import permutations

import numpy as np
import pandas as pd

import evoray as er
from benchmarks.common import DATA, publish
from benchmarks.problems import public_data
from evoray.cli.main import main as evoray
from evoray.studies.validation.prediction.training_record import logged

FOLDER = DATA / "outcomes"
BREAST = {"vdx": "vdx", "nki": "nki", "expo": "vdx"}
"""Each cohort's platform."""
SIMULATED = {
    "simulated": ("lung_gordon", "srbct_khan", "colon_alon", "breast_gravier", "mll_armstrong"),
    "simulated, set aside": ("stjude_yeoh", "lung_bhattacharjee", "microbiome", "bladder"),
}
MOST_GENES = 4000
SHARES, DRAWS, LARGEST = (0.0, 0.1, 0.25, 0.75, 0.9, 1.0), 5, 60


def files(name):
    stem = FOLDER / f"breast_{name}"
    probes = FOLDER / f"breast_{BREAST[name]}_probes.csv"
    return f"{stem}.csv.gz", f"{stem}_samples.csv", str(probes)


def command(*arguments):
    with redirect_stdout(StringIO()) as out:
        assert evoray([*map(str, arguments), "--json"]) == 0
    return json.loads(out.getvalue())


def two_commands(select, predict):
    """The headline metric of the second cohort, and its score."""
    with tempfile.TemporaryDirectory() as run:
        command("select", *select, "--repeats", 1, "--cluster", "inline", "--out", run)
        result = command("predict", run, *predict)
    metric = result["metric"]
    low, high = result["intervals"][metric]
    return metric.replace("_", " "), f"{result['scores'][metric]:.3f} ({low:.2f} to {high:.2f})"


def across_platforms(first, second, *outcome):
    one, other = (
        (table, "--labels", sheet, "--annotation", probes)
        for table, sheet, probes in (files(first), files(second))
    )
    scored = two_commands((*one, *outcome, "--shared-with", other[-1]), (*other, "--align"))
    return first, second, *scored


def second_cohorts():
    for first, second in permutations(BREAST, 2):
        yield "ER status", *across_platforms(first, second, "--target", "er")
    survival = "--time", "t.dmfs", "--event", "e.dmfs"
    yield "Time to metastasis", *across_platforms("vdx", "nki", *survival)
    one, other = (
        (FOLDER / f"{name}.csv.gz", "--labels", FOLDER / f"{name}_samples.csv")
        for name in ("labour", "labour_second")
    )
    scored = two_commands((*one, "--target", "DOS"), other)
    yield "Days to labour", "labour", "labour_second", *scored


def pairs_of_cohorts():
    for first, second in permutations(BREAST, 2):
        training, new = (
            er.datasets.read(*files(one)[:2], "er", annotation=files(one)[2], **options)
            for one, options in ((first, {"shared_with": files(second)[2]}), (second, {}))
        )
        yield "ER status, six pairs", training, new
    yield "Golub's test set", public_data.read("golub_train"), public_data.read("golub_test")
    cells = public_data.read("stemcells")
    for study in "1234":
        held_out = (cells.sample_info["study"] == study).to_numpy()
        yield "stemcells, by study", cells.subset(~held_out), cells.subset(held_out)
    rng = np.random.default_rng(0)
    for title, names in SIMULATED.items():
        for data in map(public_data.read, names):
            data = replace(data, X=data.X.iloc[:, :: 1 + data.X.shape[1] // MOST_GENES])
            data = data.subset((data.y.map(data.y.value_counts()) >= 8).to_numpy())
            second = (data.y.groupby(data.y).cumcount() % 2 == 1).to_numpy()
            yield title, data.subset(~second), on_another_platform(data.subset(second), rng)


def on_another_platform(data, rng):
    values, width = logged(data)[0], data.X.shape[1]
    values += rng.normal(0, 0.5, values.shape) * np.nanstd(values, axis=0)
    values = values * rng.lognormal(0, 0.3, width) + rng.normal(0, 1, width)
    return replace(data, X=pd.DataFrame(values, data.X.index, data.X.columns), scale="logged")


def draws(data, rng):
    """Cohorts in which one class has a given share."""
    yield "as it is", data
    classes = np.unique(data.y)
    for share in SHARES:
        for draw in range(DRAWS):
            inside = (data.y == classes[1 if len(classes) == 2 else draw % len(classes)]).to_numpy()
            parts = [rng.permutation(np.flatnonzero(mask)) for mask in (inside, ~inside)]
            limits = [len(rows) / s for rows, s in zip(parts, (share, 1 - share), strict=True) if s]
            if (size := int(min(LARGEST, *limits))) >= 15:
                rows = [*parts[0][: round(size * share)], *parts[1][: size - round(size * share)]]
                name = {0: "0 or 100%", 0.1: "10 or 90%", 0.25: "25 or 75%"}
                name = name[round(min(share, 1 - share), 2)]
                yield name, data.subset(np.isin(np.arange(len(inside)), rows))


def class_mixes():
    rng = np.random.default_rng(0)
    for title, training, new in pairs_of_cohorts():
        model = er.models.PanelClassifier(scale=training.scale).fit(training.X, training.y)
        predictor = er.studies.Predictor.of(model, training)
        for mix, cohort in draws(new, rng):
            known = (cohort.y.value_counts().reindex(model.classes_, fill_value=0) + 0.01).astype(
                float
            )
            mixes = {
                "Training's mix": training.y.value_counts(normalize=True).to_dict(),
                "Mix stated": (known / known.sum()).to_dict(),
                "Mix estimated": None,
            }
            row = {"Cohorts": title, "Share of a class": mix}
            for name, shares in mixes.items():
                result = predictor.predict(
                    replace(cohort, y=None), align=True, prevalence=shares, accept_shift=True
                )
                row[name] = (result.table["predicted"] == cohort.y).groupby(cohort.y).mean().mean()
            yield row | {"Refused": any("varies little" in note for note in result.notes)}


def main():
    names = "Outcome", "Trained on", "Scored on", "Metric", "Score (95% interval)"
    cohorts = [dict(zip(names, row, strict=True)) for row in second_cohorts()]
    mixes = pd.DataFrame(class_mixes()).groupby(["Cohorts", "Share of a class"], sort=False).mean()
    mixes = mixes.map("{:.3f}".format).assign(Refused=mixes["Refused"].map("{:.0%}".format))
    aside = ", ".join(SIMULATED["simulated, set aside"])
    method = f"""
The first table runs `evoray select` with `--shared-with`, and `evoray predict`, on the files as
they are. The breast cohorts are aligned; `labour`'s second cohort needs no aligning.

The second gives balanced accuracy after aligning at the training mix of classes, at the true mix,
and at the estimated one, which is the default. Each second cohort is taken whole, and in {DRAWS}
draws of 15 to {LARGEST} samples for each share of one class. "Refused" is how often a cohort
without labels is stopped as holding one class; the accuracies include those cohorts. A simulated
platform gives half of a table's samples, at up to {MOST_GENES:,} genes, a new level and gain for
each gene, and noise of half the gene's spread.
The method was chosen on all but the tables that are set aside: {aside}.
"""
    publish("Panels on another platform", method, cohorts, mixes.reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
