"""evoray select"""

from functools import partial
from typing import Annotated

import typer

import evoray as er
from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.options import Cluster, Folds, Json, Out, Positive, Repeats, Seed, option
from evoray.cli.output import finish, tell
from evoray.errors import InputError

DATA_HELP = (
    "A data file, a GEO accession or openml:ID. Several are cohorts, each left out in turn; "
    "--labels, --annotation and the like may then be given once for each."
)
ALIGN_HELP = "Match each gene's mean and spread between cohorts. Default: for several files."
SIZE_HELP = "The panel's size, or auto for the smallest that does about as well."


@reads_data
def command(
    data: Annotated[list[DataSource], typer.Argument(metavar="DATA...", help=DATA_HELP)],
    max_features: Annotated[
        str, option(SIZE_HELP, "N|auto", "--max-genes", "--max-features")
    ] = "20",
    required: Annotated[
        str | None,
        option("Genes that must be in the panel.", "FILE|A,B", "--required", "--require"),
    ] = None,
    costs: Annotated[
        str | None, option("A table of genes and costs; others cost 1.", "FILE")
    ] = None,
    max_cost: Annotated[float | None, option("What the panel's genes may cost in all.")] = None,
    sensitivity: Annotated[
        float | None, option("Set the threshold for this sensitivity, such as 0.9.", "SHARE")
    ] = None,
    specificity: Annotated[
        float | None, option("Set the threshold for this specificity.", "SHARE")
    ] = None,
    align: Annotated[bool | None, option(ALIGN_HELP, None, "--align/--no-align")] = None,
    searcher: Annotated[str, option("ga, pso, ep, dmo, a plugin's name, ...")] = "ga",
    budget: Annotated[
        int | None, option("Panels that a search tries after forward selection.", min=1)
    ] = None,
    folds: Folds = 5,
    repeats: Repeats = 3,
    permutations: Annotated[
        int, option("How often to shuffle the outcome for a permutation test.", min=0)
    ] = 0,
    positive: Positive = None,
    seed: Seed = 0,
    cluster: Cluster = "auto",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Select a gene panel for classes, a number or survival, and score it on unseen samples.

    With --out, the run folder gets the model, the panel's table and report.html.

    Example: evoray select expression.csv --target diagnosis --groups patient --out run

    Example: evoray select expression.csv --time months --event status --clinical age,stage
    """
    from evoray.datasets.costs import read_costs
    from evoray.datasets.sheets import read_names

    size, dataset = _size(max_features), _read(data, align)
    model = er.studies.panel_for(
        dataset,
        max_features=size,
        required=read_names(required) or None,
        costs=None if costs is None else read_costs(costs, data[0].decimal),
        max_cost=max_cost,
        sensitivity=sensitivity,
        specificity=specificity,
        searcher=searcher,
        budget=budget,
        random_state=seed,
    )
    study = er.studies.study_panel(
        dataset,
        model,
        folds=folds,
        repeats=repeats,
        permutations=permutations,
        positive=positive,
        seed=seed,
        cluster=cluster,
        run_dir=out,
    )
    tell(study.notes)
    finish(study, partial(paragraphs, bool(out)), out, as_json)


def _read(sources: list[DataSource], align: bool | None) -> "er.datasets.Dataset":
    first, *others = (source.read() for source in sources)
    if others:
        return er.studies.combine_cohorts([first, *others], align=align is not False)
    return er.studies.align_cohorts(first) if align else first


def _size(text: str) -> int | str:
    if text.lower() != "auto" and not (text.isdecimal() and int(text)):
        raise InputError(f"--max-genes is a whole number from 1 up, or auto, not {text!r}")
    return int(text) if text.isdecimal() else "auto"


def paragraphs(saved: bool, study: "er.studies.PanelStudy") -> list[str]:
    from evoray.reports.tables import one_line, to_text

    result, facts = study.evaluation, study.evaluation.summary()
    groups = f" in {facts['groups']} groups" if facts["groups"] else ""
    outcome = f"{result.outcome_name}: " * bool(result.outcome_name) + result.composition
    genes = study.gene_table if study.gene_names else study.gene_table.drop(columns="name")
    design = result.protocol if result.cohorts else f"{result.repeats} x {result.folds} folds"
    scores = to_text(result.table.round(3))
    if result.outcome == "classes":
        positive = facts["positive"]
        design += " (means over classes)" if positive is None else f" (positive: {positive})"
        recall = ", ".join(f"{name} {share:.1%}" for name, share in facts["recall"].items())
        scores += "\n\n" + one_line(f"Called correctly: {recall}")
    parts = [
        one_line(f"{study.source}: {facts['samples']} samples{groups} ({outcome}), {study.scale}"),
        f"Panel of {len(genes)} genes (frequency: the share of folds that also picked the gene)\n"
        + to_text(genes.round(3)),
    ]
    if study.clinical_table is not None:
        parts.append("Clinical variables\n" + to_text(study.clinical_table.round(3)))
    parts.append(one_line(f"On unseen samples, {design}") + f"\n{scores}")
    if result.cohorts:
        parts.append(to_text(result.by_cohort.round(3)))
    parts += ["On the same folds\n" + to_text(study.comparison.round(3)), verdict(result)]
    if study.clinical_verdict:
        parts[-1] += f"\n{study.clinical_verdict}"
    if test := study.permutation:
        parts[-1] += f"\nPermutation test: p = {test.p_value:.3g} from {len(test.null)} shuffles"
    return parts if saved else [*parts, "--out FOLDER saves the model and a report."]


def verdict(result: "er.studies.Evaluation") -> str:
    """The headline score, and a warning if it is no better than chance."""
    (value, low, high), name = result.headline, result.metric_name
    text = (
        f"{name[0].upper()}{name[1:]} on unseen samples: {value:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}; chance {result.chance:.3f})"
    )
    if low <= result.chance:
        place = "lies below" if high < result.chance else "includes"
        text += f"\nThe interval {place} chance: these data do not show that the panel works."
    return text
