"""evoray select"""

from typing import Annotated

import typer

from evoray.cli.data_options import DataSource, reads_data, tell_new
from evoray.cli.options import Cluster, Json, Out, Seed


@reads_data
def command(
    data: DataSource,
    max_features: Annotated[
        int, typer.Option("--max-genes", "--max-features", min=1, help="The panel's size limit.")
    ] = 20,
    searcher: Annotated[str, typer.Option(help="ga, pso, ep, dmo, a plugin's name, ...")] = "ga",
    budget: Annotated[int, typer.Option(min=1, help="Panels tried in each search.")] = 2000,
    folds: Annotated[int, typer.Option(min=2, help="Cross-validation folds.")] = 5,
    repeats: Annotated[int, typer.Option(min=1, help="Rounds of cross-validation.")] = 3,
    permutations: Annotated[
        int, typer.Option(min=0, help="Shuffles of the labels for a permutation test.")
    ] = 0,
    positive: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="The class that sensitivity and weights refer to."),
    ] = None,
    seed: Seed = 0,
    cluster: Cluster = "auto",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Select a gene panel and measure its accuracy on unseen samples.

    With --out, the run folder gets the model, the panel's table and report.html.

    Example: evoray select expression.csv --target diagnosis --groups patient --out run
    """
    from evoray.cli.panel_output import show_study
    from evoray.models.selection.panel import PanelClassifier
    from evoray.studies.panel_study import study_panel

    dataset = data.read()
    study = study_panel(
        dataset,
        PanelClassifier(max_features, searcher=searcher, budget=budget, random_state=seed),
        folds=folds,
        repeats=repeats,
        permutations=permutations,
        positive=positive,
        seed=seed,
        cluster=cluster,
        run_dir=out,
    )
    tell_new(study.notes, dataset)
    show_study(study, out, as_json)
