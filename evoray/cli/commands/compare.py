"""`evoray compare`: searchers against one another, with equal budgets and paired seeds."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.objectives import load_objective, load_searcher
from evoray.cli.options import Cluster, Json, Out, Seed, print_json
from evoray.errors import InputError

if TYPE_CHECKING:
    from evoray.studies.comparison_result import Comparison

PYTHON_OBJECT = re.compile(r"(?!openml:)(.+\.py|[\w.]+):[A-Za-z_][\w.]*")
OWN, BBOB, GENES = "an objective, given as MODULE:NAME", "bbob", "a data set"
MAX_NUMBERS = 1000
USUAL = "ep,ga,pso,dmo"


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


@reads_data
def command(
    data: Annotated[
        DataSource,
        typer.Argument(
            metavar="PROBLEMS",
            help="bbob; MODULE:NAME of your problems, or of an objective with --space; "
            "or a data set to select genes from.",
        ),
    ],
    searchers: Annotated[
        list[str] | None,
        _option(
            "A,B",
            f"Names, or MODULE:NAME of your own searcher or another library's. Default: {USUAL}.",
        ),
    ] = None,
    budget: Annotated[int, typer.Option(min=1, help="Evaluations a run.")] = 1000,
    repeats: Annotated[int, typer.Option(min=1, help="Runs of a searcher on a problem.")] = 20,
    functions: Annotated[
        str | None, _option("1-5,8", "BBOB: which functions. Default: all.")
    ] = None,
    dim: Annotated[str | None, _option("5,10", "BBOB: which dimensions. Default: 10.")] = None,
    instances: Annotated[
        str | None, _option("1-5", "BBOB: instances to take in turn. Default: one a repeat.")
    ] = None,
    space: Annotated[str | None, _option("FILE", "The space of your objective.")] = None,
    maximize: Annotated[bool, _option("", "Maximise your objective.", "--maximize")] = False,
    max_features: Annotated[
        int | None, typer.Option(min=1, help="Genes: most in a subset. Default: 20.")
    ] = None,
    fitness: Annotated[
        str | None, _option("NAME", "Genes: ridge (the default), knn or svm.")
    ] = None,
    shortlist: Annotated[
        int | None, typer.Option(min=1, help="Genes: search only the best so many by t-test.")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The level of the tests.")] = 0.05,
    check_bias: Annotated[
        bool, typer.Option("--check-bias", help="Also test for a bias towards the origin.")
    ] = False,
    seed: Seed = 0,
    cluster: Cluster = "auto",
    out: Out = None,
    json: Json = False,
) -> None:
    """Compare searchers on BBOB, on your own problems or on gene selection.

    Example: evoray compare bbob --searchers de,pso,cmaes --dim 5 --budget 2000 --out runs/bbob
    """
    from evoray.progress import log, prints_to_stderr
    from evoray.studies.comparison import compare

    options: dict[str, Any] = {"alpha": alpha, "check_bias": check_bias, "cluster": cluster}
    names = [name.strip() for text in searchers or [USUAL] for name in text.split(",")]
    by_kind: dict[str, dict[str, Any]] = {
        OWN: {"space": space, "maximize": maximize or None},
        BBOB: {"functions": functions, "dim": dim, "instances": instances},
        GENES: {"max_features": max_features, "fitness": fitness, "shortlist": shortlist},
    }
    with prints_to_stderr():
        contenders = [load_searcher(name) for name in names if name]
        problems = _problems(data, by_kind)
        result = compare(contenders, problems, budget, repeats, seed, run_dir=out, **options)
    if json:
        print_json(result.summary())
    else:
        _print_result(result)
    if out is not None:
        from evoray.reports import write_report

        log.warning(f"Report: {write_report(result, out)}")


def _problems(data: DataSource, by_kind: dict[str, dict[str, Any]]) -> Any:
    is_own = PYTHON_OBJECT.fullmatch(data.path) or data.path.endswith(".py")
    kind = OWN if is_own else BBOB if data.path.lower() == BBOB else GENES
    for other, options in by_kind.items():
        for name, value in options.items():
            if other != kind and value is not None:
                raise InputError(f"options such as --{name.replace('_', '-')} go with {other}")
    given = {name: value for name, value in by_kind[kind].items() if value is not None}
    if kind == OWN:
        return _own_problems(data.path, **given)
    return _bbob(**given) if kind == BBOB else _genes(data, **given)


def _own_problems(name: str, space: str | None = None, maximize: bool = False) -> Any:
    from evoray.search.space_files import read_space
    from evoray.studies.problems import Problem

    loaded = load_objective(name)
    if space is not None:
        return Problem(loaded, read_space(space), maximize=maximize)
    if callable(loaded) or maximize:
        raise InputError(f"to compare searchers on the objective {name}, give --space FILE")
    return loaded


def _genes(data: DataSource, **settings: Any) -> Any:
    from evoray.datasets.relatives import group_related
    from evoray.progress import log
    from evoray.studies.gene_problem import GeneSelection

    read = data.read()
    dataset = group_related(read)
    for note in dataset.notes[len(read.notes) :]:
        log.warning(note)
    labels = dataset.require_labels()
    return GeneSelection(
        dataset.X, labels, dataset.groups, scale=dataset.scale or "auto", **settings
    )


def _bbob(**texts: str) -> Any:
    from evoray.studies.problems import bbob

    return bbob(**{name: _numbers(f"--{name}", text) for name, text in texts.items()})


def _numbers(option: str, text: str) -> list[int]:
    spans = [re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
    if len(ranges) < len(spans) or not all(0 < len(span) <= MAX_NUMBERS for span in ranges):
        raise InputError(f"{option} takes numbers and ranges such as 1-5,8, not {text!r}")
    return [number for span in ranges for number in span]


def _print_result(result: "Comparison") -> None:
    from evoray.reports.tables import to_text

    parts = [to_text(result.telling_ranks)]
    if len(result.entries) == 1:
        parts.append(to_text(result.scores.drop(columns="problem")))
    if result.friedman:
        parts.append(f"Friedman's test over the {result.unit}: p = {result.friedman.p:.3g}")
    tables = (
        table for table in (result.telling_tests, result.bias) if table is not None and len(table)
    )
    print("\n\n".join([*parts, *map(to_text, tables), *result.notes]))
