"""evoray discover"""

from typing import Annotated

import evoray as er
from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.options import Cluster, Json, Out, Seed, option
from evoray.cli.output import finish

SHOWN_CLUSTERS, SHOWN_MEMBERS = 20, 4


@reads_data
def command(
    data: DataSource,
    inflation: Annotated[float, option("Higher gives finer clusters.")] = 2.0,
    neighbors: Annotated[
        int | None, option("Nearest neighbours per sample. Default: 1.5 sqrt(samples), up to 30.")
    ] = None,
    complexes: Annotated[
        str | None, option("A file of known groups to score against, one per line.", "FILE")
    ] = None,
    seed: Seed = 0,
    cluster: Cluster = "auto",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find clusters of samples, or of the nodes of an edge list, by Markov clustering.

    Labels are never used to cluster; if there are any, purity and NMI are reported.

    Example: evoray discover interactions.tsv --inflation 2.5 --out runs/complexes
    """
    from evoray.datasets.formats.edges import read_complexes

    known = None if complexes is None else read_complexes(complexes)
    dataset = data.read(keep_unlabelled=True)
    result = er.studies.discover(
        dataset,
        inflation,
        neighbors,
        complexes=known,
        seed=seed,
        cluster=cluster,
        run_dir=out,
    )
    finish(result, _paragraphs, out, as_json)


def _paragraphs(result: "er.studies.Discovery") -> list[str]:
    from evoray.reports.tables import to_text

    clusters = "1 cluster" if result.n_clusters == 1 else f"{result.n_clusters:,} clusters"
    lines = [
        f"{clusters} of {len(result.names):,} {result.unit}s at inflation {result.inflation:g}"
    ]
    for name, value in result.scores.items():
        chance = f" ({result.chance[name]:.3f} by chance)" if name in result.chance else ""
        lines.append(f"{'NMI' if name == 'nmi' else name.replace('_', ' ')} {value:.3f}{chance}")
    table = result.table.head(SHOWN_CLUSTERS).copy()
    table["members"] = [
        ", ".join(
            result.names[at] for at in (result.clusters == number).nonzero()[0][:SHOWN_MEMBERS]
        )
        + (", ..." if size > SHOWN_MEMBERS else "")
        for number, size in table["size"].items()
    ]
    parts = ["\n".join(lines), to_text(table.round(2))]
    if result.n_clusters > SHOWN_CLUSTERS:
        parts[1] += f"\nand {result.n_clusters - SHOWN_CLUSTERS:,} more; --out or --json lists all"
    return parts + ["A higher --inflation gives finer clusters."] * (result.n_clusters == 1)
