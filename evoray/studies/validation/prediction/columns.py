"""A new table's genes, as the columns that a model was trained on."""

from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import GENE_LIKE, listed, matching, text_index
from evoray.datasets.symbols import GeneMatch, match_genes, symbols_of
from evoray.errors import InputError
from evoray.studies.validation.prediction.clinical import clinical_names
from evoray.studies.validation.prediction.training_record import TrainingRecord, logged

FEWEST_FOR_EMPTY = 5


def class_positions(classes: pd.Index, labels: pd.Index) -> np.ndarray:
    """Each label's class, or -1. Case does not matter unless it tells the classes apart."""
    if classes.str.lower().is_unique:
        classes, labels = classes.str.lower(), labels.str.lower()
    return classes.get_indexer(labels)


def is_panel(model: Any) -> bool:
    return hasattr(model, "panel_values")


def model_genes(model: Any) -> pd.Index:
    """The columns that it was trained on, without the clinical variables."""
    names = text_index(getattr(model, "feature_names_in_", ()))
    return names[~names.isin(clinical_names(model))]


def panel_genes(model: Any) -> list[str]:
    """The genes of a model that uses only some of its columns, or nothing."""
    return list(model.genes_) if is_panel(model) else []


def training_columns(
    model: Any, record: TrainingRecord, data: Dataset, as_cohort: bool = False
) -> tuple[pd.DataFrame, GeneMatch, list[str]]:
    """The data with the training genes in training order, NaN for absent ones; and notes.

    Only `as_cohort` may a sample's values depend on the others, through the choice of probes.
    """
    genes, X = model_genes(model), data.X
    symbols = record.symbols.reindex(genes).fillna(genes.to_series())
    match = match_genes(symbols, symbols_of(data))
    several, panel = match.has_several, is_panel(model)
    if as_cohort and several.any():
        match = match.most_variable(logged(data)[0])
    needed = genes.isin(panel_genes(model)) if panel else ~genes.isin(record.empty_genes)
    values = match.take(X.to_numpy(float))
    # Joining tables leaves a gene that one of them lacks as an empty column.
    empty = np.isnan(values).all(axis=0) & panel & (len(X) >= FEWEST_FOR_EMPTY)
    if (missing := needed & (~match.found | empty)).any():
        raise InputError(
            f"{data.source} lacks {missing.sum():,} of the {needed.sum():,} genes that the model "
            f"needs: {listed(_named(symbols[missing]), 10)}{_remedy(match, record, data)}"
        )
    _check_order(genes, needed, match, record, data)
    frame = pd.DataFrame(values, X.index, genes, copy=False)
    notes = _check_gaps(frame.loc[:, needed], record, panel)
    if (by_symbol := needed & match.by_symbol).any():
        count, how = several[needed].sum(), "most variable" if as_cohort else "mean"
        notes.append(
            f"{by_symbol.sum():,} of the model's {needed.sum():,} genes are matched by symbol"
            + f", {count:,} to the {how} of several probes" * bool(count)
        )
    return frame, match, notes


def probe_table(
    model: Any, record: TrainingRecord | None, data: Dataset, match: GeneMatch
) -> pd.DataFrame:
    """A panel's genes, each with the columns of `data` that stand for it."""
    genes = panel_genes(model)
    wanted, present = (match.pairs[name].to_numpy() for name in ("wanted", "present"))
    probes = [data.X.columns[present[wanted == at]] for at in model_genes(model).get_indexer(genes)]
    symbols = [record.symbols.get(gene, "") if record else "" for gene in genes]
    joined = [", ".join(map(str, each)) for each in probes]
    return pd.DataFrame({"gene": genes, "symbol": symbols, "probes": joined})


def _named(symbols: pd.Series) -> list[str]:
    return [gene if gene == name else f"{gene} ({name})" for gene, name in symbols.items()]


def _remedy(match: GeneMatch, record: TrainingRecord, data: Dataset) -> str:
    if match.found.any():
        return ". Train again with `shared_with=`, naming this file or its annotation"
    ids = f"; its ids look like {listed(data.X.columns, 3)}. To match probes by gene symbol, "
    trained_on_probes = matching(text_index(record.values.columns), GENE_LIKE).any()
    if record.symbols.empty and (data.gene_names or trained_on_probes):
        return ids + "give each platform's `annotation=`, in training too"
    return ids + "give this platform's `annotation=`"


def _check_order(
    genes: pd.Index, needed: np.ndarray, match: GeneMatch, record: TrainingRecord, data: Dataset
) -> None:
    by_id = match.pairs[~match.pairs["by_symbol"]]
    repeated = np.array(genes.isin(record.repeated_genes))
    repeated[by_id["wanted"]] |= data.X.columns.isin(data.repeated_genes)[by_id["present"]]
    if (needed & repeated).any() and not by_id["present"].is_monotonic_increasing:
        raise InputError(
            f"several genes share the id of {listed(genes[needed & repeated])}, and only their "
            f"order tells them apart: give {data.source} the genes in the training file's order"
        )


def _check_gaps(needed: pd.DataFrame, record: TrainingRecord, panel: bool) -> list[str]:
    samples, genes, gaps, notes = needed.index, needed.columns, needed.isna().to_numpy(), []
    if (unusable := 2 * gaps.sum(axis=1) > len(genes)).any():
        raise InputError(
            f"{listed(samples[unusable])} lack values for over half of the model's genes: "
            "drop such samples with `exclude=`"
        )
    if not panel:
        return []
    if gaps.any():
        notes.append(
            f"gaps in {listed(genes[gaps.any(axis=0)])} are filled with training means, "
            f"for {listed(samples[gaps.any(axis=1)])}"
        )
    zeros = genes[(needed == 0).all()].intersection(record.values.columns)
    if len(zeros := zeros[(record.values[zeros] != 0).all()]):
        notes.append(
            f"always 0 here and never in training, so perhaps not measured: {listed(zeros)}"
        )
    return notes
