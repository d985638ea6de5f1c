"""The report of a model's predictions for a second cohort."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evoray._version import __version__
from evoray.reports.colours import ACCENT
from evoray.reports.figures import canvas, legend, literal
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.reports.style import WIDE, line_styles, styled
from evoray.reports.validation import evaluation_page as shared
from evoray.reports.validation.score_plots import plot_accuracy
from evoray.studies.validation.prediction.result import Prediction


def prediction_page(prediction: Prediction) -> Page:
    evaluation, table, genes = prediction.evaluation, prediction.table, prediction.genes
    how = "aligned to training" if prediction.aligned else "as they were given"
    highlights = [Highlight(f"{len(table):,}", "samples predicted", how)]
    title, lead = "Predictions", counted(len(table), "sample")
    sections, cautions = [], []
    parts: Parts = [Table("predictions", "Every sample", table)]
    if values := _plotted_columns(prediction):
        parts.insert(0, Plot("Spread of the predictions", _histogram(prediction, values)))
    if evaluation:
        title = f"Validation{shared.for_outcome(evaluation)}"
        lead, cautions = shared.describe_samples(evaluation), shared.cautions(evaluation)
        highlights = [*shared.highlights(evaluation), *highlights]
        plot = Plot("Beside chance", plot_accuracy(evaluation), shared.explanation(evaluation))
        sections.append(Section("Accuracy in this cohort", [plot, *shared.diagnostics(evaluation)]))
        parts += shared.prediction_tables(evaluation)[:-1]
    sections.append(Section("Predictions", parts))
    if len(genes):
        caption = "Where several probes are named, their mean was taken."
        matched = Table("genes", "The panel in this cohort", genes, caption, 200, for_papers=True)
        sections.append(Section("Genes", [matched]))
    notes = [f"{note[0].upper()}{note[1:]}." for note in prediction.notes]
    sections.append(Section("Methods", [_methods(prediction), *notes]))
    if prediction.aligned:
        cautions.append("The cohort was aligned to training: see Methods for what that assumes.")
    return Page(title, f"{lead}, from {prediction.source}.", highlights, sections, cautions)


def _methods(prediction: Prediction) -> str:
    genes = prediction.genes
    size = f" of {counted(len(genes), 'gene')}" * bool(len(genes))
    sentences = [
        f"A {prediction.model}{size} was applied without refitting (evoray {__version__})."
    ]
    if prediction.aligned:
        sentences.append(
            "Without use of the outcome, each gene was first centred on its training mean and "
            "rescaled towards its training standard deviation, on a log scale."
        )
    if shares := ", ".join(f"{name} {share:.1%}" for name, share in prediction.prevalence.items()):
        sentences.append(f"Probabilities assume a prevalence of {shares}.")
    if prediction.outcome == "survival":
        sentences.append("The risk groups are cut at the median risk in training.")
    return " ".join(sentences)


def _plotted_columns(prediction: Prediction) -> list[str]:
    if prediction.outcome != "classes":
        return ["risk" if prediction.outcome == "survival" else "predicted"]
    return [name for name in prediction.table if name.startswith("probability_")]


@styled
def _histogram(prediction: Prediction, columns: list[str]) -> Figure:
    """Stacked by call or by risk group."""
    table, (figure, axes) = prediction.table, canvas(WIDE, 2.8)
    values = table[columns[-1]] if len(columns) <= 2 else table[columns].max(axis=1)
    label = {"risk": "Risk (log hazard ratio)", "predicted": "Prediction"}.get(columns[-1])
    subject = columns[-1].removeprefix("probability_") if len(columns) <= 2 else "the call"
    by = {"classes": "predicted", "survival": "risk_group"}.get(prediction.outcome)
    if by is None:
        axes.hist(values, 30, color=ACCENT, edgecolor="white")
    else:
        groups: dict[str, pd.Series] = dict(list(values.groupby(table[by])))
        # Low risk takes the first colour, as in the Kaplan-Meier curves.
        names = sorted(groups, reverse=by == "risk_group")
        colours = [style["color"] for _, style in zip(names, line_styles(), strict=False)]
        parts = [groups[name] for name in names]
        axes.hist(parts, 30, stacked=True, color=colours, edgecolor="white")
        labels = [f"{name} ({len(groups[name]):,})" for name in names]
        legend(axes, axes.containers, labels, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set(xlabel=label or f"Probability of {literal(subject)}", ylabel="Samples")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return figure
