"""The report of one cross-validated model, and the parts that other reports share with it."""

import pandas as pd

from evoray._version import __version__
from evoray.reports.outcomes.views import view_of
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.reports.validation.gene_plots import plot_gene_frequencies
from evoray.reports.validation.score_plots import plot_accuracy, plot_cohorts
from evoray.studies.validation.results import Evaluation

FREQUENCIES = (
    "Each fold picks its own genes from its own training samples. Genes that most folds pick are "
    "the firmest findings; the others are often interchangeable."
)
METRIC_NAMES = {
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "f1": "F1",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "hazard_ratio": "hazard ratio",
    "hazard_ratio_per_sd": "hazard ratio per SD",
    "p_value": "p",
}


def evaluation_page(evaluation: Evaluation) -> Page:
    plot = Plot("Beside chance", plot_accuracy(evaluation), explanation(evaluation))
    sections = [Section("Accuracy on unseen samples", [plot, *diagnostics(evaluation)])]
    if evaluation.picked:
        plot = Plot("Genes picked most often", plot_gene_frequencies(evaluation), FREQUENCIES)
        sections.append(Section("Genes", [plot, frequency_table(evaluation, rows=15)]))
    methods = (
        f"{evaluation.model} was evaluated by {describe_folds(evaluation)}, with every step "
        f"fitted inside the training folds (evoray {__version__}, seed {evaluation.seed})."
    )
    sections += [
        Section("Predictions", prediction_tables(evaluation)),
        Section("Methods", [methods]),
    ]
    title = f"Evaluation of {evaluation.model}{for_outcome(evaluation)}"
    lead = describe_samples(evaluation) + "."
    return Page(title, lead, highlights(evaluation), sections, cautions(evaluation))


def for_outcome(evaluation: Evaluation) -> str:
    """The end of a title."""
    if evaluation.outcome == "survival":
        return " for survival" + f" ({evaluation.outcome_name})" * bool(evaluation.outcome_name)
    return f" for {evaluation.outcome_name}" * (evaluation.outcome_name not in ("", "label"))


def describe_samples(evaluation: Evaluation) -> str:
    cohorts = f" in {len(evaluation.cohorts)} cohorts" if evaluation.cohorts else ""
    return f"{counted(len(evaluation.samples), 'sample')}{cohorts}: {evaluation.composition}"


def describe_folds(evaluation: Evaluation) -> str:
    return evaluation.protocol + ("" if evaluation.groups is None else ", keeping each group whole")


def explanation(evaluation: Evaluation) -> str:
    """The caption of a plot of the headline score."""
    unseen = "Each sample was predicted by a model built without it. Bars are 95% intervals."
    return f"{view_of(evaluation).explanation} {unseen}"


def highlights(evaluation: Evaluation) -> list[Highlight]:
    view, label = view_of(evaluation), f"{evaluation.metric_name}, unseen samples"
    return view.highlight(evaluation.metric, label, view.style) + view.highlights()


def cautions(evaluation: Evaluation) -> list[str]:
    found, (_, low, high) = [], evaluation.headline
    if low <= evaluation.chance:
        place = "lies below" if high < evaluation.chance else "includes"
        found.append(
            f"The interval {place} chance: these samples do not show that the model does better "
            "than guessing."
        )
    return found + view_of(evaluation).cautions()


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Metrics' column names as words."""
    return table.rename(columns=METRIC_NAMES)


def diagnostics(evaluation: Evaluation) -> Parts:
    """The plots that suit the outcome, the table of metrics, and the scores by cohort."""
    view, metrics = view_of(evaluation), readable(evaluation.table.T).T
    caption = f"With 95% intervals. {view.about_metrics}"
    parts = [*view.plots(), Table("metrics", "All metrics", metrics, caption, for_papers=True)]
    if evaluation.cohorts:
        caption = (
            "Each cohort was predicted by a model built on the others. The intervals are for "
            "these cohorts; how far they differ shows what to expect of a new one."
        )
        parts.append(Plot("Cohort by cohort", plot_cohorts(evaluation), caption))
        parts.append(Table("cohorts", "Cohorts", readable(evaluation.by_cohort), for_papers=True))
    return parts


def frequency_table(evaluation: Evaluation, rows: int = 0) -> Table:
    frame = evaluation.gene_frequencies.to_frame()
    return Table("gene_frequencies", "Every gene that a fold picked", frame, rows=rows, wide=False)


def prediction_tables(evaluation: Evaluation) -> Parts:
    every = Table("predictions", "Every prediction", evaluation.predictions, rows=0, wide=False)
    return [*view_of(evaluation).tables(), every]
