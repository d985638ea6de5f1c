"""`evoray tell`."""

from typing import Annotated

from typer import Argument

import evoray as er
from evoray.cli.commands.search import search_paragraphs
from evoray.cli.objectives import load_objective, load_searcher
from evoray.cli.options import Allowed, Json, option, switch
from evoray.cli.output import print_json
from evoray.progress import log
from evoray.storage.launch import unrecorded


def command(
    run: Annotated[str, Argument(help="The folder that `evoray ask` made.")],
    sheet: Annotated[str, Argument(help="A CSV file or workbook with the values filled in.")],
    as_measured: Annotated[
        bool, switch("--as-measured", "Accept rows whose parameters differ from those asked for.")
    ] = False,
    searcher: Annotated[str | None, option("file.py:Class, if it is your own.")] = None,
    allowed: Allowed = None,
    as_json: Json = False,
) -> None:
    """Record the results in a sheet from `evoray ask`, and print the best so far.

    A row without a value stays open, and one whose value is the word failed is a failure.
    A row without an id is a result of your own. A sheet may be told again as it fills up.

    Example: evoray tell runs/lab plate1.csv
    """
    code = {"searcher": searcher and load_searcher(searcher)}
    code["allowed"] = allowed and load_objective(allowed)
    with unrecorded(), er.Search.load(run, **{k: v for k, v in code.items() if v}) as search:
        counts = search.tell_table(sheet, as_measured=as_measured) | {"open": len(search.open)}
        result = search.result()
        result.stopped = result.stopped if search.done else "waiting"
    log.warning(
        "evoray: {told} results told, {added} of your own added, {repeated} known already, "
        "{blank} rows not filled in; {open} points await a result".format(**counts)
    )
    if as_json:
        print_json(result.summary() | counts)
    else:
        print("\n\n".join(search_paragraphs(result)))
