"""`evoray report`: a run as one HTML page."""

from typing import Annotated

import typer

from evoray.cli.options import Json, print_json


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's folder or storage URL.")],
    out: Annotated[str | None, typer.Option(help="Folder for the report. Default: RUN.")] = None,
    json: Json = False,
) -> None:
    """Write a run's report: one self-contained HTML page, and its tables as CSV.

    Example: evoray report runs/colon
    """
    from evoray.reports import write_report

    page = write_report(run, out)
    if json:
        print_json({"report": page})
    else:
        print(page)
