import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import evoray as er
from evoray.studies import GeneSelection


def runs_on(problem, searchers="ga", budget=400, repeats=12):
    return er.compare(searchers, problem, budget, repeats, cluster="inline").runs


def test_noise_is_judged_at_chance_however_well_it_is_fitted():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    noise = {
        index: GeneSelection(rng.normal(size=(60, 1000)), labels, shortlist=50)
        for index in range(6)
    }
    runs = runs_on(noise, repeats=3)
    assert runs["value"].mean() > 0.9
    assert runs["score"].mean() == pytest.approx(0.5, abs=0.09)


def test_a_patients_samples_are_never_on_both_sides():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(30), 3)
    X = rng.normal(size=(30, 100))[patients] + rng.normal(0, 0.05, (90, 100))
    leaking = runs_on(GeneSelection(X, patients % 2, range(90)), budget=200)
    grouped = runs_on(GeneSelection(X, patients % 2, patients), budget=200)
    assert grouped["score"].mean() < 0.62 < 0.72 < leaking["score"].mean()
    assert runs_on(GeneSelection(X, patients % 2), budget=200)["score"].mean() < 0.62


@pytest.mark.parametrize(("fitness", "budget"), [("ridge", 300), (GaussianNB(), 15)])
def test_planted_genes_are_found_and_hold_on_unseen_samples(fitness, budget):
    labels = np.array(["tumour", "normal"] * 24)
    X = np.random.default_rng(0).normal(size=(48, 12))
    X[labels == "tumour", :3] += 4
    X[0, 5] = np.nan
    runs = runs_on(GeneSelection(X, labels, max_features=4, fitness=fitness), "ga", budget, 2)
    assert runs["score"].min() > 0.85
