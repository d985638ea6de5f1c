"""evoray classify"""

from dataclasses import replace
from functools import partial
from typing import Annotated

import evoray as er
from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.options import Cluster, Folds, Json, Out, Positive, Repeats, Seed, option
from evoray.cli.output import finish, tell
from evoray.errors import InputError

MODEL_HELP = (
    "panel, epnet, mongoose, membrane, parallel-xgb, hybrid-svm; svm, knn, naive-bayes, xgboost, "
    "random-forest, elastic-net (these six: baselines); or all. Repeat it or use commas. "
    "Default: all that suit the data, except the slow mongoose."
)


@reads_data
def command(
    data: DataSource,
    model: Annotated[list[str] | None, option(MODEL_HELP, "NAME")] = None,
    test: Annotated[str | None, option("A test set to score on, instead of folds.", "DATA")] = None,
    test_labels: Annotated[
        str | None, option("The test set's sample sheet or CLS file.", "FILE")
    ] = None,
    test_exclude: Annotated[
        str | None, option("As --exclude, for the test set.", "FILE|A,B*")
    ] = None,
    folds: Folds = 5,
    repeats: Repeats = 3,
    positive: Positive = None,
    seed: Seed = 0,
    cluster: Cluster = "auto",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Compare classifiers on the same unseen samples.

    With --out, the run folder gets report.html and every model, fitted for `evoray predict`.

    Example: evoray classify expression.csv --model parallel-xgb,baselines --out run
    """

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
    result = er.studies.classify(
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
    tell(result.notes)
    finish(result, partial(_paragraphs, bool(out)), out, as_json)


def _paragraphs(saved: bool, result: "er.studies.Classification") -> list[str]:
    from evoray.reports.tables import one_line, to_text

    positive = result.evaluations[result.best].positive
    about = "means over classes" if positive is None else f"for {positive}"
    uses = f"`evoray predict` on this run uses {result.best}."
    return [
        one_line(result.protocol),
        to_text(result.table.round(3)),
        f"low, high: the 95% interval of balanced accuracy. Chance is {result.chance:.3f}.\n"
        + one_line(f"Sensitivity to AUC are {about}."),
        uses if saved else "--out FOLDER saves the models and a report.",
    ]
