"""evoray discover"""

from typing import TYPE_CHECKING, Annotated

import typer

from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.options import Cluster, Json, Out, Seed, print_json

if TYPE_CHECKING:
    from evoray.studies.discovery_result import Discovery

SHOWN_CLUSTERS, SHOWN_MEMBERS = 20, 4


@reads_data
def command(
    data: DataSource,
    inflation: Annotated[float, typer.Option(help="Higher gives finer clusters.")] = 2.0,
    neighbors: Annotated[
        int | None,
        typer.Option(help="How many samples each is joined to. Default: by their number."),
    ] = None,
    complexes: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Known groups to score against, one a line."),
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
    from evoray.datasets.networks import read_complexes
    from evoray.studies.discovery import discover

    known = None if complexes is None else read_complexes(complexes)
    result = discover(
        data.read(keep_unlabelled=True),
        inflation,
        neighbors,
        complexes=known,
        seed=seed,
        cluster=cluster,
        run_dir=out,
    )
    report = None
    if out is not None:
        from evoray.reports import write_report

        report = write_report(out)
    if as_json:
        print_json(result.summary() | {"report": report})
        return
    _print_result(result)
    if report:
        print(f"\nReport: {report}")


def _print_result(result: "Discovery") -> None:
    from evoray.reports.tables import to_text

    clusters = "1 cluster" if result.n_clusters == 1 else f"{result.n_clusters:,} clusters"
    print(f"{clusters} of {len(result.names):,} {result.unit}s at inflation {result.inflation:g}")
    for name, value in result.scores.items():
        chance = f" ({result.chance[name]:.3f} by chance)" if name in result.chance else ""
        print(f"{'NMI' if name == 'nmi' else name.replace('_', ' ')} {value:.3f}{chance}")
    table = result.table.head(SHOWN_CLUSTERS).copy()
    members = result.members.groupby("cluster")
    table["members"] = [
        ", ".join(members.get_group(number).index[:SHOWN_MEMBERS])
        + (", ..." if size > SHOWN_MEMBERS else "")
        for number, size in table["size"].items()
    ]
    print(f"\n{to_text(table.round(2))}")
    if result.n_clusters > SHOWN_CLUSTERS:
        print(f"and {result.n_clusters - SHOWN_CLUSTERS:,} more; --out or --json lists them all")
    elif result.n_clusters == 1:
        print("A higher --inflation gives finer clusters.")
