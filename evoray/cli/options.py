"""Options that the commands share."""

from typing import Annotated, Any

import typer


def option(text: str, metavar: str | None = None, *names: str, **checks: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **checks)


def switch(name: str, text: str) -> Any:
    """An option that takes no value, and has no opposite."""
    return typer.Option(name, help=text)


Json = Annotated[bool, switch("--json", "Print the result as JSON.")]
Seed = Annotated[int, option("The random seed; the same seed gives the same result.", min=0)]
Cluster = Annotated[str, option("auto, inline, local (an embedded Ray) or a cluster's address.")]
Out = Annotated[str | None, option("Folder or storage URL for the run. A run in it is resumed.")]
Folds = Annotated[int, option("Cross-validation folds.", min=2)]
Repeats = Annotated[int, option("Rounds of cross-validation.", min=1)]
Positive = Annotated[str | None, option("The class that sensitivity refers to.", "CLASS")]
AcceptEdits = Annotated[
    bool, switch("--accept-edits", "Resume although the objective has changed.")
]
AcceptData = Annotated[
    bool, switch("--accept-data", "Resume although its values have moved a little.")
]
Prior = Annotated[
    str | None, option("Earlier results: a run folder, a table or an Optuna database.", "PATH")
]
Allowed = Annotated[str | None, option("module:function, a cheap test that every point must pass.")]
