"""From a data set to a gene panel, its scores on unseen samples, and what to compare it with."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from evoray.cluster import limit_threads
from evoray.cluster.placement import check_cluster
from evoray.datasets.checks.covariates import covariate_columns, with_covariates
from evoray.datasets.checks.related_samples import group_related
from evoray.datasets.dataset import Dataset
from evoray.errors import InputError, StorageError, check_count
from evoray.models.panels.base import Panel
from evoray.storage import fingerprint
from evoray.storage.folder import RunFolder, open_run
from evoray.studies.panels import tables
from evoray.studies.panels.methods import describe_methods
from evoray.studies.panels.permutation import permutation_test
from evoray.studies.panels.preparation import panel_for, prepare
from evoray.studies.panels.result import PanelStudy
from evoray.studies.panels.tables import PANEL
from evoray.studies.validation.cross_validation import Answers, cross_validate
from evoray.studies.validation.design import Design, design_folds
from evoray.studies.validation.outcomes.kinds import kind_of, outcome_of
from evoray.studies.validation.prediction.predictor import store_model

SMALLER_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200)
NAMING_COLUMNS = ("clinical", "required", "candidates", "costs")


def study_panel(
    data: Dataset,
    model: Panel | None = None,
    *,
    folds: int = 5,
    repeats: int = 3,
    permutations: int = 0,
    positive: Any = None,
    seed: int = 0,
    cluster: str = "auto",
    run_dir: Any = None,
) -> PanelStudy:
    """Select a gene panel, and cross-validate it beside baselines, as `evoray select` does.

    `folds`, `repeats`, `positive`, `seed` and `cluster` are as in `evaluate`.

    Args:
        data: A labelled table. Its clinical variables join the model. If it has cohorts, each is
            one fold.
        model: An unfitted panel model. By default `panel_for(data)`.
        permutations: How many times to shuffle the outcome for a permutation test.
        run_dir: A folder that keeps the model and the results. The same call resumes.
    """
    if data.kind != "table":
        raise InputError(f"a panel is selected from a table of genes, and {data.source} is not one")
    check_cluster(cluster)
    check_count("permutations", permutations, 0)
    _require_same_method(run_dir)
    data, model = prepare(
        data, panel_for(data, random_state=seed) if model is None else model, seed
    )
    positive = getattr(model, "positive", None) if positive is None else positive
    outcome = outcome_of(kind_of(model), data.y, data.outcome_name, positive)
    positive = getattr(outcome, "positive", None)
    if getattr(model, "sensitivity", None) or getattr(model, "specificity", None):
        model.set_params(positive=positive)
    outcome.require_enough()
    data = group_related(data)
    design = design_folds(data.X, outcome, data.groups, folds, repeats, seed, data.cohorts)
    features = data.features
    # Fitted first, so that bad settings are refused before a folder is made.
    with limit_threads(1):
        fitted = clone(model).fit(features, *design.for_fit())

    def settings() -> dict[str, Any]:
        parameters = {key: value for key, value in model.get_params().items() if key != "cluster"}
        long = {
            key: fingerprint(parameters[key])
            for key in NAMING_COLUMNS[2:]
            if parameters[key] is not None
        }
        clinical = {} if data.clinical is None else {"clinical data": fingerprint(data.clinical)}
        return {**parameters, **long, **design.settings(data.X), **clinical}

    values: Any = features
    if all(getattr(model, setting) is None for setting in NAMING_COLUMNS):
        # Checking a wide DataFrame takes longer than predicting from it.
        values = with_covariates(data.X.to_numpy(dtype=float), covariate_columns(data.X))
    genes = features.columns.astype(str).to_numpy(object)
    fewest = len(set(model.required or ()))
    sizes = [size for size in SMALLER_SIZES if fewest <= size < len(fitted.genes_)]
    predict_fold = partial(_predict_fold, model, values, genes, design, sizes)
    with open_run(run_dir, PanelStudy.kind, settings) as run:
        results = cross_validate(predict_fold, model, design, cluster, run)
        evaluation, test = results[PANEL], None
        if permutations:
            test = permutation_test(model, values, design, permutations, cluster, run)
        smaller = {size: results.pop(str(size)) for size in sizes}
        study = PanelStudy(
            source=data.source,
            scale=fitted.scaler_.scale_,
            gene_names=tables.names_in_use(data, fitted, evaluation),
            methods=describe_methods(fitted, evaluation, test),
            evaluation=evaluation,
            gene_table=tables.gene_table(data, fitted, evaluation),
            comparison=tables.comparison(results, fitted),
            sizes=tables.sizes(smaller | {len(fitted.genes_): evaluation}),
            heat_map=tables.heat_map(features, fitted, evaluation),
            clinical_table=tables.clinical_table(fitted, evaluation),
            gains=tables.gains(results),
            permutation=test,
            notes=list(data.notes),
            model=fitted,
        )
        if run:
            store_model(run, fitted, data, positive)
            study.store(run)
    return study


def _require_same_method(run_dir: Any) -> None:
    """The first release fitted panels otherwise, and one figure must not mix the two."""
    if run_dir is not None and RunFolder.holds_run(run_dir):
        run = RunFolder(run_dir)
        if run.kind == PanelStudy.kind and "max_cost" not in run.settings:
            raise StorageError(
                f"{run.location} holds a panel that evoray 0.1.0 fitted by another method. It "
                "still loads, reports and predicts; to select again, name a new folder"
            )


def _predict_fold(
    model: Panel,
    values: Any,
    genes: np.ndarray,
    design: Design,
    sizes: list[int],
    train: np.ndarray,
    test: np.ndarray,
) -> Answers:
    seen, unseen = _safe_indexing(values, train), _safe_indexing(values, test)
    front, baselines = model.front_and_baselines(seen, *design.for_fit(train))
    panel = front[max(front)]
    answer = design.outcome.predict_fold(PANEL, panel, seen, unseen)
    answers = {PANEL: replace(answer, picked=genes[panel.get_support(indices=True)].tolist())}
    others = {
        str(size): front[max((found for found in front if found <= size), default=min(front))]
        for size in sizes
    }
    for name, other in (others | baselines).items():
        answers[name] = design.outcome.predict_headline(name, other, unseen)
    return answers
