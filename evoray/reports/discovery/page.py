"""The report of a clustering."""

import pandas as pd

from evoray._version import __version__
from evoray.reports.discovery.plots import plot_cluster_sizes, plot_clusters
from evoray.reports.figures import MAX_LABELLED
from evoray.reports.outcomes.class_plots import plot_counts
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.studies.discovery.result import Discovery

SCORES = {
    "purity": "purity",
    "nmi": "normalised mutual information",
    "complexes_found": "of known complexes found",
    "clusters_matched": "of clusters match a complex",
}


def discovery_page(discovery: Discovery) -> Page:
    members, unit = discovery.members, discovery.unit
    sizes = discovery.table["size"]
    highlights = [
        Highlight(f"{len(sizes):,}", "clusters", f"of {sizes.min():,} to {sizes.max():,} {unit}s")
    ]
    for name, value in discovery.scores.items():
        chance = discovery.chance.get(name)
        detail = "" if chance is None else f"{chance:.2f} with shuffled labels"
        highlights.append(Highlight(f"{value:.2f}", SCORES.get(name, name), detail))
    caption = "With each one's commonest label, and that label's share." * ("label" in members)
    tables: Parts = [
        Table("clusters", "Clusters", discovery.table, caption, rows=15, wide=False),
        Table("members", f"{unit.capitalize()}s", members, rows=15, wide=False),
    ]
    methods = (
        f"The {unit}s were grouped by Markov clustering with inflation {discovery.inflation:g}, "
        f"in {counted(discovery.rounds, 'round')} (evoray {__version__})."
    )
    if "label" in members:
        methods += " The labels took no part in the clustering."
    sections = [
        Section("Overview", _pictures(discovery, members)),
        Section("The clusters", tables),
        Section("Methods", [methods]),
    ]
    source = f" from {discovery.source}" if discovery.source else ""
    lead = f"{counted(len(members), unit)}{source}."
    return Page(counted(len(sizes), "cluster"), lead, highlights, sections)


def _pictures(discovery: Discovery, members: pd.DataFrame) -> Parts:
    parts: Parts = []
    if "x" in members:
        caption = "Two components cannot show all that separates the clusters."
        parts.append(Plot("Samples by cluster", plot_clusters(discovery), caption))
        if "label" in members:
            parts.append(Plot("Samples by label", plot_clusters(discovery, "label")))
    parts.append(Plot("Sizes", plot_cluster_sizes(discovery)))
    if "label" in members:
        labelled = members.dropna(subset="label")
        common = labelled["label"].value_counts().index[:MAX_LABELLED]
        shown = labelled[labelled["label"].isin(common) & (labelled["cluster"] < 20)]
        if len(shown):
            plot = plot_counts(pd.crosstab(shown["label"], shown["cluster"]), "Label", "Cluster")
            caption = "The largest clusters and commonest labels." * (len(shown) < len(labelled))
            parts.append(Plot("Labels against clusters", plot, caption))
    return parts
