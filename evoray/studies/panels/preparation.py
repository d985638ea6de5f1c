"""Making a data set and a panel's settings agree, before any fold is run."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from evoray.datasets.checks.association import repeat_the_outcome
from evoray.datasets.dataset import Dataset
from evoray.datasets.labels.columns import as_numbers
from evoray.datasets.names import listed, text_index
from evoray.datasets.symbols import match_genes, symbols_of
from evoray.errors import InputError
from evoray.models.checks import seeded
from evoray.models.panels.base import Panel
from evoray.models.panels.classifier import PanelClassifier
from evoray.models.panels.columns import as_list
from evoray.models.panels.regressor import PanelRegressor
from evoray.models.panels.survival import PanelSurvival
from evoray.studies.validation.outcomes.kinds import kind_of

PANELS: dict[Any, type[Panel]] = {
    "classes": PanelClassifier,
    "numbers": PanelRegressor,
    "survival": PanelSurvival,
}


def panel_for(data: Dataset, **settings: Any) -> Panel:
    """Return the unfitted panel model that suits the outcome of `data`.

    `settings` go to its constructor, except for those that are None.
    """
    data.require_labels()
    if data.question:
        raise InputError(data.question)
    given = {name: value for name, value in settings.items() if value is not None}
    if data.outcome != "classes" and (aims := {"sensitivity", "specificity"} & set(given)):
        raise InputError(f"`{min(aims)}=` needs two classes, and this outcome is {data.outcome}")
    return PANELS[data.outcome](**given)


def prepare(data: Dataset, model: Panel, seed: int) -> tuple[Dataset, Panel]:
    """The data as the model takes them, and a copy of the model that knows the data."""
    if not isinstance(model, Panel):
        names = ", ".join(panel.__name__ for panel in PANELS.values())
        raise InputError(f"the model must be one of {names}; `er.evaluate` scores any other")
    if model.max_features == 0:
        raise InputError("a panel needs a gene; `er.evaluate` scores clinical variables alone")
    data = _with_outcome_for(model, data)
    # One fit takes milliseconds, so whole folds are the tasks.
    model = seeded(clone(model), seed).set_params(cluster="inline")
    if model.scale == "auto" and data.scale:
        model.set_params(scale=data.scale)
    if data.clinical is not None:
        _refuse_the_outcome_as_a_variable(data, data.clinical)
        own = as_list(model.clinical)
        model.set_params(clinical=list(dict.fromkeys([*data.clinical, *own])))
    if model.required is not None:
        required, notes = _probes_for(data, as_list(model.required))
        data, model = data.noting(*notes), model.set_params(required=required)
    return data, model


def _with_outcome_for(model: Panel, data: Dataset) -> Dataset:
    y, kind = data.require_labels(), kind_of(model)
    if (kind, data.outcome) == ("numbers", "classes"):
        return replace(data, y=as_numbers(y, None))
    if kind != data.outcome:
        how = "`time=` and `event=`" if kind == "survival" else f"`target=` and `outcome={kind!r}`"
        raise InputError(
            f"{type(model).__name__} predicts {kind}, but the outcome of {data.source} was read as "
            f"{data.outcome}: use {PANELS[data.outcome].__name__}, or read the data with {how}"
        )
    return data


def _refuse_the_outcome_as_a_variable(data: Dataset, clinical: pd.DataFrame) -> None:
    codes = clinical.apply(lambda each: each if each.dtype.kind == "f" else _codes(each))
    own = [part for column in data.outcome_columns for part in (column, *column.split(","))]
    found = clinical.columns.isin(own) | repeat_the_outcome(data, codes)
    if found.any():
        raise InputError(
            f"`clinical=` names {listed(clinical.columns[found])}, which is the outcome or follows "
            f"it ({data.outcome_name}), and would not be known for a new sample"
        )


def _codes(text: pd.Series) -> np.ndarray:
    return np.where(text.isna(), np.nan, text.factorize()[0])


def _probes_for(data: Dataset, genes: list[Any]) -> tuple[list[Any], list[str]]:
    """A symbol stands for the probe of it that varies most. What is absent stays as it is."""
    symbols = text_index([g for g in genes if isinstance(g, str) and g not in data.X]).unique()
    if symbols.empty:
        return genes, []
    pairs = match_genes(pd.Series(symbols, symbols), symbols_of(data)).pairs
    probes = {
        symbols[wanted]: data.X.iloc[:, found["present"]].std().fillna(0).idxmax()
        for wanted, found in pairs.groupby("wanted")
    }
    notes = [f"the required gene {name!r} is {probe!r}" for name, probe in probes.items()]
    return [probes.get(gene, gene) for gene in genes], notes
