"""The report of a gene panel."""

import pandas as pd

from evoray.reports.outcomes.views import view_of
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.reports.panels.plots import (
    plot_heat_map,
    plot_panel_sizes,
    plot_permutation_test,
)
from evoray.reports.validation import evaluation_page as shared
from evoray.reports.validation.gene_plots import plot_gene_frequencies
from evoray.reports.validation.score_plots import plot_accuracy, plot_scores
from evoray.studies.panels.result import PanelStudy


def panel_page(study: PanelStudy) -> Page:
    evaluation = study.evaluation
    highlights = shared.highlights(evaluation)
    firm = (study.gene_table["frequency"] >= 0.5).sum()
    detail = f"{firm} picked in at least half the folds"
    highlights.append(Highlight(counted(len(study.genes), "gene"), "in the panel", detail))
    sections = [_accuracy(study), *_clinical(study), _genes(study)]
    if (test := study.permutation) is not None:
        shuffles = counted(len(test.null), "shuffle")
        highlights.append(Highlight(f"p = {test.p_value:.2g}", "permutation test", shuffles))
        caption = (
            f"The selection and its cross-validation were repeated on {shuffles} of the outcome; "
            f"so p can be no lower than {1 / (len(test.null) + 1):.2g}. Like each shuffle, the "
            "true outcome's line comes from one round of cross-validation."
        )
        plot = Plot("Could it be luck?", plot_permutation_test(study), caption)
        sections.append(Section("Permutation test", [plot]))
    tables = [
        *shared.prediction_tables(evaluation),
        shared.frequency_table(evaluation),
        Table("sizes", "Accuracy against panel size", study.sizes, rows=0, wide=False),
        Table("heat_map", "Values of the heat map", _heat_table(study), rows=0, wide=False),
    ]
    notes = [f"Note: {note}." for note in study.notes]
    sections += [
        Section("Samples and data", [*notes, *tables]),
        Section("Methods", [study.methods]),
    ]
    source = f", from {study.source}" if study.source else ""
    return Page(
        f"A panel of {counted(len(study.genes), 'gene')}{shared.for_outcome(evaluation)}",
        f"{shared.describe_samples(evaluation)}{source}.",
        highlights,
        sections,
        shared.cautions(evaluation),
    )


def _accuracy(study: PanelStudy) -> Section:
    title = "The panel beside plain baselines, on the same folds"
    return Section(
        "Accuracy on unseen samples",
        [
            Plot(title, plot_accuracy(study), shared.explanation(study.evaluation)),
            *shared.diagnostics(study.evaluation),
            Table(
                "baselines",
                "Panel and baselines",
                shared.readable(study.comparison),
                for_papers=True,
            ),
        ],
    )


def _clinical(study: PanelStudy) -> list[Section]:
    if study.gains is None or study.clinical_table is None:
        return []
    rows = study.comparison.set_index("model").loc[["panel", *study.gains["over"]]]
    figure = plot_scores(rows.rename({"panel": "genes and clinical"}), study.evaluation)
    paired = "The gain of genes and clinical variables together, on the same samples and folds."
    terms = (
        "A category's term is 1 for that level and 0 for the others. Weights apply to "
        f"(term - mean) / sd: a positive one {view_of(study.evaluation).positive_weight}."
    )
    parts: Parts = [
        str(study.clinical_verdict),
        Plot("Clinical variables, genes and both", figure, "Bars are 95% intervals."),
        Table("gains", "Paired tests", shared.readable(study.gains), paired, for_papers=True),
        Table("clinical", "Clinical variables", study.clinical_table, terms, for_papers=True),
    ]
    return [Section("Do the genes add anything?", parts)]


def _genes(study: PanelStudy) -> Section:
    genes = study.gene_table
    genes = genes if genes["name"].astype(bool).any() else genes.drop(columns="name")
    heat = (
        "Red is high expression and blue low. The genes were chosen on these same samples, so "
        "the picture flatters them; the accuracy above does not."
    )
    sizes = "On unseen samples, with a 95% interval."
    weights = (
        "Frequency is the share of folds that also picked the gene. Weights apply to standardised "
        f"expression: a positive one {view_of(study.evaluation).positive_weight}."
    )
    frequencies = plot_gene_frequencies(study.evaluation, study.genes, study.gene_names)
    in_panel = " Blue genes are in the final panel."
    return Section(
        "The genes",
        [
            Plot("Expression of the panel", plot_heat_map(study), heat),
            Plot("How often each gene was picked", frequencies, shared.FREQUENCIES + in_panel),
            Plot("Accuracy against panel size", plot_panel_sizes(study), sizes),
            Table("genes", "The panel", genes, weights, rows=200, for_papers=True),
        ],
    )


def _heat_table(study: PanelStudy) -> pd.DataFrame:
    table = study.heat_map.round(4).rename_axis("sample")
    table.insert(
        0,
        "class" if study.evaluation.outcome == "classes" else "outcome",
        study.heat_map_labels.to_numpy(),
        allow_duplicates=True,
    )
    return table
