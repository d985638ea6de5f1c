"""`evoray compare`: searchers against one another, with equal budgets and paired seeds."""

import re
from typing import Annotated, Any

import typer

import evoray as er
from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.objectives import load_objective, load_searcher
from evoray.cli.options import Cluster, Json, Out, Seed, option, switch
from evoray.cli.output import finish, tell
from evoray.errors import InputError
from evoray.progress import prints_to_stderr

PYTHON_OBJECT = re.compile(r"(?!openml:)(.+\.py|[\w.]+):[A-Za-z_][\w.]*")
OWN, BBOB, GENES = "an objective, given as MODULE:NAME", "bbob", "a data set"
SUITES = {"real": "real_problems", "designs": "designs"}
MAX_NUMBERS = 1000
USUAL = "ep,ga,pso,dmo"


@reads_data
def command(
    data: Annotated[
        DataSource,
        typer.Argument(
            metavar="PROBLEMS",
            help="real, designs or bbob; MODULE:NAME of your problems, or of an objective with "
            "--space; or a data set to select genes from.",
        ),
    ],
    searchers: Annotated[
        list[str] | None,
        option(
            f"Names, or MODULE:NAME of your own searcher or another library's. Default: {USUAL}.",
            "A,B",
        ),
    ] = None,
    budget: Annotated[
        int | None, option("Evaluations per run. Default: 1000, or all until --deadline.", min=1)
    ] = None,
    repeats: Annotated[int, option("Runs of each searcher on each problem.", min=1)] = 20,
    functions: Annotated[
        str | None, option("BBOB: which functions. Default: all.", "1-5,8")
    ] = None,
    dim: Annotated[str | None, option("BBOB: which dimensions. Default: 10.", "5,10")] = None,
    instances: Annotated[
        str | None, option("BBOB: instances to take in turn. Default: one per repeat.", "1-5")
    ] = None,
    space: Annotated[str | None, option("The space of your objective.", "FILE")] = None,
    maximize: Annotated[bool, switch("--maximize", "Maximise your objective.")] = False,
    max_features: Annotated[
        int | None, option("Genes: the largest subset. Default: 20.", min=1)
    ] = None,
    fitness: Annotated[
        str | None, option("Genes: ridge (the default), knn or svm.", "NAME")
    ] = None,
    shortlist: Annotated[
        int | None, option("Genes: search only this many top genes by t-test.", min=1)
    ] = None,
    workers: Annotated[
        str | None, option("Simulate clusters of these sizes, and rank at --deadline.", "16,64")
    ] = None,
    deadline: Annotated[
        float | None,
        option("The time limit, in mean evaluation times; with --durations, in seconds."),
    ] = None,
    durations: Annotated[
        str | None,
        option("With --workers: draw evaluation times from this search's folder.", "RUN"),
    ] = None,
    alpha: Annotated[float, option("The significance level of the tests.")] = 0.05,
    check_bias: Annotated[
        bool, switch("--check-bias", "Also test for a bias towards the origin.")
    ] = False,
    seed: Seed = 0,
    cluster: Cluster = "auto",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Compare searchers on a built-in suite, on your own problems or on gene selection.

    Example: evoray compare bbob --searchers de,pso,cmaes --dim 5 --budget 2000 --out runs/bbob
    """

    options: dict[str, Any] = {"alpha": alpha, "check_bias": check_bias, "cluster": cluster}
    options |= {
        "workers": workers and _numbers("--workers", workers),
        "deadline": deadline,
        "durations": None if durations is None else _seconds_in(durations),
    }
    names = [name.strip() for text in searchers or [USUAL] for name in text.split(",")]
    by_kind: dict[str, dict[str, Any]] = {
        OWN: {"space": space, "maximize": maximize or None},
        BBOB: {"functions": functions, "dim": dim, "instances": instances},
        GENES: {"max_features": max_features, "fitness": fitness, "shortlist": shortlist},
    }
    with prints_to_stderr():
        contenders = [load_searcher(name) for name in names if name]
        problems = _problems(data, by_kind)
        result = er.compare(contenders, problems, budget, repeats, seed, run_dir=out, **options)
    finish(result, _paragraphs, out, as_json)


def _seconds_in(run: str) -> Any:
    seconds = er.load_run(run).timings["seconds"]
    return seconds[seconds > 0]


def _problems(data: DataSource, by_kind: dict[str, dict[str, Any]]) -> Any:
    is_own = PYTHON_OBJECT.fullmatch(data.path) or data.path.endswith(".py")
    word = data.path.lower()
    kind = OWN if is_own else word if word in (BBOB, *SUITES) else GENES
    for other, options in by_kind.items():
        for name, value in options.items():
            if other != kind and value is not None:
                raise InputError(f"options such as --{name.replace('_', '-')} go with {other}")
    if kind in SUITES:
        return getattr(er.studies, SUITES[kind])()
    given = {name: value for name, value in by_kind[kind].items() if value is not None}
    if kind == OWN:
        return _own_problems(data.path, **given)
    return _bbob(**given) if kind == BBOB else _genes(data, **given)


def _own_problems(name: str, space: str | None = None, maximize: bool = False) -> Any:
    from evoray.spaces.files import read_space

    loaded = load_objective(name)
    if space is not None:
        return er.studies.Problem(loaded, read_space(space), maximize=maximize)
    if callable(loaded) or maximize:
        raise InputError(f"to compare searchers on the objective {name}, give --space FILE")
    return loaded


def _genes(data: DataSource, **settings: Any) -> Any:
    from evoray.datasets.checks.related_samples import group_related

    dataset = group_related(data.read())
    tell(dataset.notes)
    labels = dataset.require_classes()
    return er.studies.GeneSelection(
        dataset.X, labels, dataset.groups, scale=dataset.scale or "auto", **settings
    )


def _bbob(**texts: str) -> Any:

    return er.studies.bbob(**{name: _numbers(f"--{name}", text) for name, text in texts.items()})


def _numbers(option: str, text: str) -> list[int]:
    spans = [re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
    if len(ranges) < len(spans) or not all(0 < len(span) <= MAX_NUMBERS for span in ranges):
        raise InputError(f"{option} takes numbers and ranges such as 1-5,8, not {text!r}")
    return [number for span in ranges for number in span]


def _paragraphs(result: "er.studies.Comparison") -> list[str]:
    from evoray.reports.tables import to_text

    parts = [to_text(result.telling_ranks)]
    if len(result.entries) == 1:
        parts.append(to_text(result.scores.drop(columns="problem")))
    if result.friedman:
        parts.append(f"Friedman's test over the {result.unit}: p = {result.friedman.p:.3g}")
    tests = [table for table in (result.telling_tests, result.bias) if table is not None]
    return [*parts, *(to_text(table) for table in tests if len(table)), *result.notes]
