"""`evoray ask`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import evoray as er
from evoray.cli.objectives import load_objective, load_searcher
from evoray.cli.options import Allowed, Json, Prior, option, switch
from evoray.cli.output import print_json
from evoray.cli.search_options import directions_from, from_json, pairs_from
from evoray.errors import InputError
from evoray.progress import log
from evoray.storage.launch import unrecorded


def command(
    run: Annotated[str, Argument(help="The folder or storage URL that keeps the search.")],
    count: Annotated[int, option("How many new points to give.", None, "--count", "-n", min=0)] = 1,
    out: Annotated[Path | None, option("A new CSV file. Default: standard output.")] = None,
    still_open: Annotated[
        bool, switch("--open", "Give the points that await a result, and no new ones.")
    ] = False,
    space: Annotated[
        Path | None, option("A JSON, TOML or YAML space file, for the first call.")
    ] = None,
    budget: Annotated[
        int | None, option("How many points the search has in all. Default: 1000.")
    ] = None,
    searcher: Annotated[str | None, option("A name, or file.py:Class. Default: auto.")] = None,
    setting: Annotated[list[str] | None, option("A setting of the searcher.", "NAME=VALUE")] = None,
    maximize: Annotated[bool, switch("--maximize", "Look for the highest value.")] = False,
    objectives: Annotated[
        list[str] | None, option("The names of the values, as in cost=min,yield=max.", "NAMES")
    ] = None,
    noisy: Annotated[
        bool, switch("--noisy", "Confirm the best point by measuring it again.")
    ] = False,
    tolerance: Annotated[float | None, option("How far from 0 an equality may be.")] = None,
    allowed: Allowed = None,
    start: Annotated[str | None, option("A point, or a list of points, as JSON.")] = None,
    prior: Prior = None,
    seed: Annotated[int | None, option("The random seed. Default: 0.", min=0)] = None,
    as_json: Json = False,
) -> None:
    """Get points to measure, as a CSV sheet to fill in and hand to `evoray tell`.

    The first call begins the search. Later ones need only its folder.

    Example: evoray ask runs/lab --space space.yaml --maximize -n 96 --out plate1.csv
    """
    from evoray.spaces.files import read_space
    from evoray.storage.folder import RunFolder
    from evoray.storage.spreadsheets import to_csv

    if out and (out.exists() or not out.parent.is_dir()):
        why = "exists, and may hold results" if out.exists() else "is in no folder that exists"
        raise InputError(f"{out} {why}; name another file")
    named = load_searcher(searcher or "auto")
    given: dict[str, Any] = {
        "space": space and read_space(space),
        "searcher": er.searchers.resolve(named, **pairs_from(setting))
        if searcher or setting
        else None,
        "budget": budget,
        "seed": seed,
        "maximize": maximize or None,
        "objectives": directions_from(objectives, maximize),
        "noisy": noisy or None,
        "tolerance": tolerance,
        "allowed": allowed and load_objective(allowed),
        "start": start and from_json(start),
        "prior": prior,
    }
    given = {name: value for name, value in given.items() if value is not None}
    is_new = not RunFolder.holds_run(run)
    if is_new and space is None:
        raise InputError(f"{run} holds no search yet; to begin one, give its `space=`")
    with unrecorded():
        if is_new:
            given.setdefault("seed", 0)
            search = er.Search(**given, asynchronous=True, run_dir=run, by_hand=True)
        else:
            search = er.Search.load(run, **given)
    with search:
        waiting = len(search.open)
        sheet = search.open_table() if still_open else search.ask_table(count)
    if out and len(sheet):
        # With the mark at its start, Excel reads the file as UTF-8.
        out.write_text(to_csv(sheet), encoding="utf-8-sig")
    if as_json:
        print_json(sheet.to_dict("records"))
    elif not out:
        print(to_csv(sheet), end="")
    if not still_open and len(sheet) < count:
        log.warning(f"evoray: {len(sheet)} of {count} points, since {_reason(search)}")
    if waiting and not still_open:
        log.warning(f"evoray: {waiting} earlier points await a result; --open lists them")


def _reason(search: "er.Search") -> str:
    result = search.result()
    if result.stopped == "exhausted":
        return "no other point is left"
    if result.evaluations + len(search.open) >= search.budget:
        return f"the budget of {search.budget} is handed out; a larger --budget extends it"
    return "the search needs the open points' results first"
