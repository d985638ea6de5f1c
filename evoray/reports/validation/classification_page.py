"""The report of several classifiers on the same unseen samples."""

from evoray._version import __version__
from evoray.reports.page import Page, Plot, Section, Table, counted
from evoray.reports.validation import evaluation_page as shared
from evoray.reports.validation.score_plots import plot_accuracy
from evoray.studies.validation.classification.result import Classification


def classification_page(study: Classification) -> Page:
    best, table = study.evaluations[study.best], study.table.rename_axis("model")
    highlights = shared.highlights(best)
    caption = shared.explanation(best)
    if len(table) > 1:
        highlights[0] = highlights[0]._replace(label=f"balanced accuracy of {study.best}")
        caption += " The best of several scores is a little optimistic."
    plot = Plot("Beside chance", plot_accuracy(study), caption)
    scores = Table("models", "All models", shared.readable(table), for_papers=True)
    predictions = Table("all_predictions", "Of all models", study.predictions, rows=0, wide=False)
    methods = f"{study.protocol.rstrip('.')} (evoray {__version__}, seed {best.seed})."
    sections = [
        Section("Accuracy on unseen samples", [plot, scores]),
        Section(f"A closer look at {study.best}", shared.diagnostics(best)),
        Section("Predictions", [*shared.prediction_tables(best), predictions]),
        Section("Methods", [methods]),
    ]
    source = study.test_source or study.source
    lead = f"Tested on {shared.describe_samples(best)}{f', from {source}' * bool(source)}."
    cautions = [*study.notes, *shared.cautions(best)]
    return Page(
        counted(len(table), "classifier") + shared.for_outcome(best),
        lead,
        highlights,
        sections,
        cautions,
    )
