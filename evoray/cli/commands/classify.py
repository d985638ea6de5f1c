"""evoray classify"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from evoray.cli.data_options import DataSource, reads_data, tell_new
from evoray.cli.options import Cluster, Json, Out, Seed, print_json
from evoray.errors import InputError

if TYPE_CHECKING:
    from evoray.studies.classification_result import Classification

MODEL_HELP = (
    "panel, epnet, mongoose, membrane, parallel-xgb, hybrid-svm; svm, knn, naive-bayes, xgboost, "
    "random-forest, elastic-net (these six: baselines); or all. Repeat it or use commas. "
    "Default: all that suit the data, except the slow mongoose."
)


@reads_data
def command(
    data: DataSource,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help=MODEL_HELP)] = None,
    test: Annotated[
        str | None, typer.Option(metavar="DATA", help="Test on this, in place of folds.")
    ] = None,
    test_labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="The test set's sample sheet or CLS file.")
    ] = None,
    test_exclude: Annotated[
        str | None, typer.Option(metavar="FILE|A,B*", help="As --exclude, for the test set.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="Cross-validation folds.")] = 5,
    repeats: Annotated[int, typer.Option(min=1, help="Rounds of cross-validation.")] = 3,
    positive: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="The class that sensitivity and precision are about."),
    ] = None,
    seed: Seed = 0,
    cluster: Cluster = "auto",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Compare classifiers on the same unseen samples.

    With --out, the run folder gets report.html and every model, fitted for `evoray predict`.

    Example: evoray classify expression.csv --model parallel-xgb,baselines --out run
    """
    from evoray.studies.classification import classify

    if test is None and (test_labels or test_exclude):
        raise InputError("--test-labels and --test-exclude need --test")
    # The training labels are not reused: a CLS file goes by position, and would fit by accident.
    if test is not None and data.labels and not test_labels:
        raise InputError("with --labels, --test needs --test-labels, which may be the same sheet")
    training, testing = data.read(), None
    if test is not None:
        source = replace(data, path=test, labels=test_labels, exclude=test_exclude)
        source = replace(source, classes=None, genes_in=None, format=None, annotation=None)
        testing = source.read(known_genes=list(training.X.columns))
    result = classify(
        training,
        model or None,
        testing,
        folds=folds,
        repeats=repeats,
        positive=positive,
        scale_stated=data.scale is not None,
        seed=seed,
        cluster=cluster,
        run_dir=out,
    )
    tell_new(result.notes, training, testing)
    report = None
    if out is not None:
        from evoray.reports import write_report

        report = write_report(out)
    if as_json:
        print_json(result.summary() | {"report": report})
    else:
        _show(result, report)


def _show(result: "Classification", report: str | None) -> None:
    from evoray.reports.tables import one_line, to_text

    positive = result.evaluations[result.best].positive
    about = "means over classes" if positive is None else f"for {positive}"
    print(one_line(result.protocol), end="\n\n")
    print(to_text(result.table.round(3)), end="\n\n")
    print(f"low, high: the 95% interval of balanced accuracy. Chance is {result.chance:.3f}.")
    print(one_line(f"Sensitivity to AUC are {about}."))
    if report:
        print(f"Report: {report}\n`evoray predict` on this run uses {result.best}.")
    else:
        print("--out FOLDER saves the models and a report.")
