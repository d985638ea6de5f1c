"""Options and output that the commands share."""

import json
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="One seed gives one result.")]
Cluster = Annotated[
    str, typer.Option(help="auto, inline, local (an embedded Ray) or a Ray cluster's address.")
]
Out = Annotated[
    str | None,
    typer.Option(help="Folder or storage URL for the run. An unfinished run in it is resumed."),
]
AcceptEdits = Annotated[
    bool, typer.Option("--accept-edits", help="Resume although the function gives other values.")
]
AcceptData = Annotated[
    bool, typer.Option("--accept-data", help="Resume although its values have moved a little.")
]


def print_json(result: Any) -> None:
    from evoray.storage.plain import plain

    print(json.dumps(plain(result), indent=2))
