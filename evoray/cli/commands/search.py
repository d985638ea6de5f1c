"""`evoray search`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

import evoray as er
from evoray.cli.objectives import function_or_program, load_objective, load_searcher
from evoray.cli.options import AcceptData, AcceptEdits, Cluster, Json, Out, Prior, option, switch
from evoray.cli.output import finish
from evoray.cli.search_options import directions_from, from_json, pairs_from
from evoray.progress import log, prints_to_stderr


def command(
    space: Annotated[Path, option("A JSON, TOML or YAML file that describes the space.")],
    objective: Annotated[str | None, Argument(help="module:function or file.py:function.")] = None,
    program: Annotated[
        str | None,
        option("A program to run instead, as in './sim.sh {flow}'.", "COMMAND", "--command"),
    ] = None,
    templates: Annotated[
        list[str] | None,
        option(
            "An input file of the program, with placeholders.",
            "PATH[=NAME]",
            "--template",
            "--templates",
        ),
    ] = None,
    files: Annotated[
        list[str] | None,
        option(
            "A file or folder to copy for the program, unchanged.",
            "PATH[=NAME]",
            "--file",
            "--files",
        ),
    ] = None,
    stdin: Annotated[
        str | None, option("A template or file for the program's standard input.")
    ] = None,
    result_file: Annotated[
        str | None, option("The file with the program's answer. Default: the last line printed.")
    ] = None,
    searcher: Annotated[str, option("A name, or file.py:Class for your own.")] = "auto",
    setting: Annotated[
        list[str] | None, option("A setting of the searcher, such as population=100.", "NAME=VALUE")
    ] = None,
    budget: Annotated[int, option("How many points to evaluate.")] = 1000,
    maximize: Annotated[bool, switch("--maximize", "Look for the highest value.")] = False,
    vectorized: Annotated[
        bool, switch("--vectorized", "The function takes many points at once.")
    ] = False,
    noisy: Annotated[
        bool, switch("--noisy", "Confirm the best point by measuring it again.")
    ] = False,
    constraint: Annotated[
        list[str] | None,
        option("module:function, whose values are <= 0 where feasible.", "FUNCTION"),
    ] = None,
    tolerance: Annotated[float, option("How far from 0 an equality may be.")] = 1e-4,
    allowed: Annotated[
        str | None, option("module:function, a cheap test; points that fail it cost nothing.")
    ] = None,
    objectives: Annotated[
        list[str] | None,
        option("The names of the function's values, as in cost=min,yield=max.", "NAMES"),
    ] = None,
    start: Annotated[str | None, option("A point, or a list of points, as JSON.")] = None,
    prior: Prior = None,
    never_stop: Annotated[
        bool, switch("--no-early-stopping", "Record learning curves, but stop no evaluation early.")
    ] = False,
    stop_at: Annotated[float | None, option("Stop once this value is reached.")] = None,
    max_time: Annotated[float | None, option("Stop after this many seconds.")] = None,
    evaluation_timeout: Annotated[
        float | None, option("Kill an evaluation after this many seconds.")
    ] = None,
    setup: Annotated[
        str | None, option("module:function, called once per worker; its result is `context`.")
    ] = None,
    populations: Annotated[int, option("How many independent populations share the budget.")] = 1,
    resource: Annotated[
        list[str] | None,
        option("What one evaluation needs, such as CPU=2 or GPU=0.5.", "NAME=AMOUNT"),
    ] = None,
    keep: Annotated[
        list[str] | None, option("Files to keep from each workdir, such as '*.log'.", "PATTERN")
    ] = None,
    accept_edits: AcceptEdits = False,
    accept_data: AcceptData = False,
    seed: Annotated[
        int | None,
        option("Makes the search ordered: the same result on any number of workers.", min=0),
    ] = None,
    asynchronous: Annotated[
        bool, switch("--asynchronous", "Keep every worker busy, even if --seed is given.")
    ] = False,
    cluster: Cluster = "auto",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find the point where your function or program is lowest, or highest.

    Example: evoray search model:loss --space space.yaml --budget 500 --out runs/first

    Example: evoray search --command './sim.sh {flow}' --space space.yaml --budget 50
    """
    from evoray.search.loop.driver import SearchInterrupted
    from evoray.spaces.files import read_space
    from evoray.storage.folder import RunFolder

    # A run that exists keeps its order.
    is_new = not (out and RunFolder.holds_run(out))
    interruption = None
    with prints_to_stderr():
        try:
            result = (er.maximize if maximize else er.minimize)(
                function_or_program(objective, program, templates, files, stdin, result_file),
                read_space(space),
                er.searchers.resolve(load_searcher(searcher), **pairs_from(setting)),
                budget,
                seed or 0,
                asynchronous=asynchronous or (seed is None and is_new) or None,
                vectorized=vectorized,
                noisy=noisy,
                constraints=[load_objective(name) for name in constraint or ()],
                tolerance=tolerance,
                allowed=load_objective(allowed) if allowed else None,
                objectives=directions_from(objectives, maximize),
                start=None if start is None else from_json(start),
                prior=prior,
                early_stopping=not never_stop,
                stop_at=stop_at,
                max_time=max_time,
                evaluation_timeout=evaluation_timeout,
                setup=load_objective(setup) if setup else None,
                populations=populations,
                resources=pairs_from(resource),
                keep=keep or (),
                accept_edits=accept_edits,
                accept_data=accept_data,
                cluster=cluster,
                run_dir=out,
            )
        except SearchInterrupted as error:
            result, interruption = error.result, error
    finish(result, search_paragraphs, None if interruption else out, as_json)
    if result.errors:
        first = min(result.errors)
        log.warning(f"evoray: evaluation {first} was the first to fail: {result.errors[first]}")
    if interruption:
        if out:
            log.warning(f"evoray: interrupted; go on with: evoray resume {out}")
        raise interruption


def search_paragraphs(result: "er.Result") -> list[str]:
    from evoray.storage.plain import plain

    summary = plain(result.summary())
    front = zip(summary.pop("front_values", ()), summary.pop("front_points", ()), strict=True)
    has_constraints = summary.pop("constraints", None)
    reached = summary.pop("on_bounds", {})
    summary.pop("metrics", None)
    rows = [(name, v if isinstance(v, str) else json.dumps(v)) for name, v in summary.items()]
    if ends := [f"{name} ({end})" for name, end in reached.items()]:
        listed = ", ".join(ends[:20]) + ", and others" * (len(ends) > 20)
        rows.append(("on a bound", f"{listed}; a wider range may hold better points"))
    rows += [("metric", f"{name} = {value:.6g}") for name, value in result.metrics.items()]
    for name, kind, value, state in result.constraints.itertuples() if has_constraints else ():
        rows.append((kind, f"{name} = {value:.6g} ({state})"))
    rows += [("front", f"{json.dumps(values)} at {json.dumps(point)}") for values, point in front]
    return ["\n".join(f"{name:<13} {text}" for name, text in rows)]
