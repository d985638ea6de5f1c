"""The report of one cross-validated model, and the parts that other reports share with it."""

import pandas as pd

from evoray._version import __version__
from evoray.reports.classification_plots import plot_accuracy, plot_confusion, plot_roc
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.reports.panel_plots import plot_gene_frequencies
from evoray.studies.validation.evaluation_result import Evaluation

BALANCED_ACCURACY = (
    "Balanced accuracy is the share of each class that is called correctly, averaged over the "
    "classes. Each sample was predicted by a model built without it. Bars are 95% intervals."
)
FREQUENCIES = (
    "Each fold picks its own genes from its own training samples. Genes that most folds pick are "
    "the firmest findings; the others are often interchangeable."
)


def evaluation_page(evaluation: Evaluation) -> Page:
    plot = Plot("Beside chance", plot_accuracy(evaluation), BALANCED_ACCURACY)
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
    title = f"Evaluation of {evaluation.model}"
    lead = describe_samples(evaluation) + "."
    return Page(title, lead, highlights(evaluation), sections, cautions(evaluation))


def describe_samples(evaluation: Evaluation) -> str:
    sizes = evaluation.summary()["classes"]
    listed = ", ".join(f"{size:,} {name}" for name, size in sizes.items())
    classes = f": {listed}" if len(sizes) <= 12 else f" in {len(sizes)} classes"
    return counted(len(evaluation.samples), "sample") + classes


def describe_folds(evaluation: Evaluation) -> str:
    grouped = "" if evaluation.groups is None else " that kept each group whole"
    repeats = counted(evaluation.repeats, "repeat")
    return f"{repeats} of stratified {evaluation.folds}-fold cross-validation{grouped}"


def highlights(evaluation: Evaluation) -> list[Highlight]:
    def highlight(metric: str, label: str, style: str) -> Highlight:
        low, high = evaluation.intervals[metric]
        interval = f"95% interval {low:{style}} to {high:{style}}"
        return Highlight(f"{evaluation.scores[metric]:{style}}", label, interval)

    shown = [
        highlight("balanced_accuracy", "balanced accuracy, unseen samples", ".1%"),
        Highlight(
            f"{evaluation.chance:.1%}", "by chance", f"with {len(evaluation.classes)} classes"
        ),
    ]
    if pd.notna(evaluation.scores.get("auc")):
        shown.append(highlight("auc", "area under the ROC curve", ".2f"))
    return shown


def cautions(evaluation: Evaluation) -> list[str]:
    found = []
    if evaluation.intervals["balanced_accuracy"][0] <= evaluation.chance:
        found.append(
            "The interval includes chance: these samples do not show that the model does better "
            "than guessing."
        )
    sizes = evaluation.summary()["classes"]
    if small := [name for name, size in sizes.items() if size < 7]:
        found.append(f"Under 7 samples in {', '.join(small)}: figures for such a class are rough.")
    return found


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Metrics' column names as words."""
    words = {"balanced_accuracy": "balanced accuracy", "auc": "AUC", "f1": "F1"}
    return table.rename(columns=words)


def diagnostics(evaluation: Evaluation) -> Parts:
    """The ROC curves, the confusion matrix and the table of metrics."""
    parts: Parts = []
    positive = evaluation.positive
    if evaluation.class_scores is not None:
        which = "Each class against the rest" if positive is None else f"For finding {positive}"
        parts.append(Plot("ROC curve", plot_roc(evaluation), f"{which}; the diagonal is chance."))
    mean = f", averaged over {evaluation.repeats} repeats" if evaluation.repeats > 1 else ""
    parts.append(Plot("Confusion matrix", plot_confusion(evaluation), f"Numbers of samples{mean}."))
    about = "are means over the classes" if positive is None else f"take {positive} as positive"
    caption = f"With 95% intervals. Sensitivity, specificity, precision, F1 and AUC {about}."
    metrics = readable(evaluation.table.T).T
    return [*parts, Table("metrics", "All metrics", metrics, caption, for_papers=True)]


def frequency_table(evaluation: Evaluation, rows: int = 0) -> Table:
    frame = evaluation.gene_frequencies.to_frame()
    return Table("gene_frequencies", "Every gene that a fold picked", frame, rows=rows, wide=False)


def prediction_tables(evaluation: Evaluation) -> Parts:
    predictions = evaluation.predictions
    wrong = predictions[predictions["label"] != predictions["predicted"]]
    missed = wrong.groupby(["sample", "label", "predicted"], sort=False).size().rename("repeats")
    caption = "A sample that is missed in every repeat may be unusual, or mislabelled."
    table = missed.sort_values(ascending=False, kind="stable").reset_index()
    parts: Parts = [
        Table("misclassified", "Samples called wrongly", table, caption, rows=10)
        if len(table)
        else "No sample was called wrongly.",
        Table("predictions", "Every prediction", predictions, rows=0, wide=False),
        Table("confusion", "Confusion matrix", evaluation.confusion, rows=0, wide=False),
    ]
    if evaluation.class_scores is not None:
        parts.append(Table("roc", "Points of the ROC curve", evaluation.roc, rows=0, wide=False))
    return parts
