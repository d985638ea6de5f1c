"""A fitted panel as tables from which anyone can work out its predictions by hand."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evoray.datasets.positive_class import positive_class
from evoray.studies.validation.outcomes.kinds import kind_of


class Rule(NamedTuple):
    """How scores become predictions. The arrays have an entry for each of `columns`."""

    columns: list[str]
    sign: int
    intercepts: np.ndarray
    thresholds: np.ndarray | None = None
    text: str = ""


def panel_table(
    model: Any, positive: Any = None, gene_names: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Return the table from which a panel's score can be calculated by hand.

    Args:
        model: A fitted panel.
        positive: Of two classes, the one that the weights favour. By default the affected one.
        gene_names: Symbols to show beside the genes' ids.

    Returns:
        A row for each gene and clinical term, with its preprocessing and weight, then the
            intercept.
    """
    rule, scaler = _rule(model, positive), model.scaler_

    def weights(values: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(rule.columns, rule.sign * np.atleast_2d(values), strict=True))

    def row(name: str, values: np.ndarray, formula: str) -> dict[str, Any]:
        return {"gene": name, "formula": formula} | dict(zip(rule.columns, values, strict=True))

    names = [(gene_names or {}).get(gene, "") for gene in model.genes_]
    genes = {"gene": model.genes_, "name": names, **weights(model.coef_), **_scaling(model)}
    parts = [pd.DataFrame(genes)]
    if model.clinical_ and model.clinical_coef_.size:
        terms = model.clinical_.table()
        values = ["x" if level is None else "(1 if so, else 0)" for level in terms["level"]]
        formulas = [f"z = ({value} - mean) / sd; a gap has z = 0" for value in values]
        terms = terms[["term", "mean", "sd"]].rename(columns={"term": "gene"})
        parts.append(terms.assign(**weights(model.clinical_coef_), formula=formulas))
    total = "prediction" if rule.thresholds is None else "score"
    closing = [row("(intercept)", rule.intercepts, f"{total} = intercept + sum(weight * z)")]
    if rule.thresholds is not None:
        closing.append(row("(threshold)", rule.thresholds, rule.text))
    if len(scaler.reference_genes_):
        size = "median(count / typical)" if scaler.dense_counts_ else "sum(count) / sum(typical)"
        closing.append({"gene": "(size)", "formula": f"size = {size}, over the reference genes"})
    return pd.concat([*parts, pd.DataFrame(closing)], ignore_index=True).fillna({"name": ""})


def _rule(model: Any, positive: Any) -> Rule:
    kind, intercepts = kind_of(model), np.atleast_1d(model.intercept_)
    if kind == "numbers":
        return Rule(["weight"], 1, intercepts)
    if kind == "survival":
        text = "high risk if score > threshold; hazard ratio = exp(score)"
        return Rule(["weight"], 1, intercepts, model.risk_cuts(), text)
    classes = [str(name) for name in model.classes_]
    positive = positive_class(classes, positive)
    # The score gives the probability at the training prevalence; the threshold takes that out.
    priors = np.zeros(len(classes)) if model.prevalence_ is None else np.log(model.prevalence_)
    if len(classes) > 2:
        priors -= priors.mean()
        text = "the class with the highest score - threshold; probabilities = softmax(scores)"
        return Rule([f"weight_{name}" for name in classes], 1, intercepts + priors, priors, text)
    sign, odds = -1 if positive == classes[0] else 1, np.diff(priors)
    other, name = classes[::sign]
    text = (
        f"{name} if score > threshold, else {other}; probability of {name} = 1 / (1 + exp(-score))"
    )
    thresholds = sign * (odds + model.threshold_) + 0.0
    return Rule([f"weight_{name}"], sign, sign * (intercepts + odds), thresholds, text)


def _scaling(model: Any) -> dict[str, Any]:
    scaler, columns = model.scaler_, model.support_
    is_gene, value, offset = ~np.isin(columns, scaler.covariates_), "x", {}
    if scaler.offset_ is not None:
        value = f"log2(max(x{' / size' * bool(len(scaler.reference_genes_))}, 0) + offset)"
        offset = {"offset": np.where(is_gene, scaler.offset_, np.nan)}
    return offset | {
        "mean": scaler.mean_[columns],
        "sd": scaler.std_[columns],
        "lower": model.lower_,
        "upper": model.upper_,
        "formula": [
            f"z = clip(({each} - mean) / sd, lower, upper); a gap has z = clip(0)"
            for each in np.where(is_gene, value, "x")
        ],
    }


def reference_table(model: Any) -> pd.DataFrame:
    """The genes that give a sample of counts its `size`; empty for other scales."""
    scaler = model.scaler_
    names = getattr(model, "feature_names_in_", np.char.mod("x%d", range(model.n_features_in_)))
    genes = names[scaler.reference_genes_]
    return pd.DataFrame({"gene": genes, "typical": scaler.reference_counts_})
