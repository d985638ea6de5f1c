"""The DATA argument and the reading options of every command that reads data."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

if TYPE_CHECKING:
    from evoray.datasets.dataset import Dataset


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@dataclass(frozen=True)
class DataSource:
    """What the command line says about the data. Fields are `read`'s arguments."""

    path: Annotated[
        str, typer.Argument(metavar="DATA", help="A data file, a GEO accession or openml:ID.")
    ]
    target: Annotated[
        str | None, _option("NAME", "The column or GEO characteristic that holds the classes.")
    ] = None
    labels: Annotated[str | None, _option("FILE", "A sample sheet or CLS file.")] = None
    groups: Annotated[
        str | None,
        _option(
            "NAME|PATTERN",
            "Keeps a patient's samples together: a column, or a regular expression that finds "
            r"the patient in the sample id ('\d+' joins T7 and N7).",
        ),
    ] = None
    classes: Annotated[str | None, _option("A,B", "Keep only these classes.")] = None
    scale: Annotated[
        str | None, _option("SCALE", "counts, intensities, proportions, logged or other.")
    ] = None
    genes_in: Annotated[
        str | None, _option("rows|columns", "How the table lies. Default: detected.")
    ] = None
    annotation: Annotated[str | None, _option("FILE", "A table of probes and gene names.")] = None
    exclude: Annotated[
        str | None, _option("FILE|A,B*", "Probes or columns to drop: a file, or names with *.")
    ] = None
    keep: Annotated[
        str | None, _option("FILE|A,B", "Clinical variables, such as age, to use beside the genes.")
    ] = None
    sheet: Annotated[str | None, _option("NAME", "An Excel sheet, or an h5ad layer.")] = None
    decimal: Annotated[
        str | None, _option(".|,", "The decimal mark, where the numbers leave it open.")
    ] = None
    format: Annotated[
        str | None, _option("table|edges|...", "The file's format. Default: detected.")
    ] = None

    def read(self, **hints: Any) -> "Dataset":
        """Read the data, and tell the user what was left out or renamed."""
        from evoray.datasets.reading import read
        from evoray.progress import log

        dataset = read(**asdict(self), **hints)
        for note in dataset.notes:
            log.warning(note)
        return dataset


def tell_new(notes: list[str], *read: "Dataset | None") -> None:
    """Print a study's notes, apart from those that reading its data has printed."""
    from evoray.progress import log

    for note in notes:
        if not any(data and note in data.notes for data in read):
            log.warning(note)


def reads_data(command: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a command's `data: DataSource` parameter into DATA and the reading options."""
    path, *options = inspect.signature(DataSource).parameters.values()
    own = inspect.signature(command, eval_str=True).parameters
    if get_args(own["data"].annotation):
        # Annotated[DataSource, typer.Argument(...)] words the argument its own way.
        path = path.replace(annotation=Annotated[str, get_args(own["data"].annotation)[1]])
    parameters = [path if name == "data" else parameter for name, parameter in own.items()]
    parameters += [option.replace(kind=option.KEYWORD_ONLY) for option in options]

    @functools.wraps(command)
    def with_data(**given: Any) -> Any:
        data = DataSource(**{each.name: given.pop(each.name) for each in [path, *options]})
        return command(data=data, **given)

    with_data.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_data.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_data
