"""The genes that the folds of an evaluation picked."""

from collections.abc import Collection, Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evoray.errors import InputError
from evoray.reports.colours import ACCENT, PALE
from evoray.reports.figures import canvas, name_rows
from evoray.reports.style import HALF, styled
from evoray.studies.validation.results import Evaluation


@styled
def plot_gene_frequencies(
    evaluation: Evaluation,
    panel: Collection[str] = (),
    names: Mapping[str, str] | None = None,
    top: int = 20,
) -> Figure:
    """The genes that most folds picked; those of `panel` stand out.

    Args:
        evaluation: The result of `er.evaluate`, for a model that picks genes.
        panel: The genes to highlight.
        names: A symbol to show for each gene.
        top: How many genes to show.
    """
    shares = evaluation.gene_frequencies.head(top)
    if shares.empty:
        raise InputError("this model picks no genes")
    figure, axes = canvas(HALF, max(3.7, 0.8 + 0.17 * len(shares)))
    colours = [ACCENT if gene in panel or not panel else PALE for gene in shares.index]
    axes.barh(range(len(shares)), shares, height=0.72, color=colours)
    name_rows(axes, gene_labels(shares.index, names or {}), 22)
    axes.set(xlim=(0, 1), ylim=(len(shares) - 0.4, -0.6), xlabel="Folds that picked the gene")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="x")
    return figure


def gene_labels(genes: Collection[str], names: Mapping[str, str]) -> list[str]:
    return [f"{names[gene]} ({gene})" if names.get(gene) else gene for gene in genes]
