"""The DATA argument and the reading options of every command that reads data."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Annotated, Any, get_args

import typer

import evoray as er
from evoray.cli.options import option
from evoray.cli.output import tell
from evoray.errors import InputError


@dataclass(frozen=True)
class DataSource:
    """What the command line says about the data. Fields are `read`'s arguments."""

    path: Annotated[
        str, typer.Argument(metavar="DATA", help="A data file, a GEO accession or openml:ID.")
    ]
    target: Annotated[
        str | None,
        option("The column or GEO characteristic to predict: classes or numbers.", "NAME"),
    ] = None
    outcome: Annotated[
        str | None,
        option("Whether --target holds classes or numbers, if unclear.", "classes|numbers"),
    ] = None
    time: Annotated[str | None, option("For survival: the follow-up time.", "NAME")] = None
    event: Annotated[
        str | None, option("For survival: how follow-up ended (1/0, Dead/Alive, ...).", "NAME")
    ] = None
    event_values: Annotated[
        str | None, option("The codes in --event that mean an event, if unclear.", "A,B")
    ] = None
    clinical: Annotated[
        str | None, option("Clinical variables that a panel always uses.", "FILE|A,B")
    ] = None
    cohorts: Annotated[
        str | None, option("The column of batches or cohorts; each is left out in turn.", "NAME")
    ] = None
    labels: Annotated[str | None, option("A sample sheet or CLS file.", "FILE")] = None
    groups: Annotated[
        str | None,
        option(
            "Keeps a patient's samples together: a column, or a regular expression that finds "
            r"the patient in the sample id ('\d+' joins T7 and N7).",
            "NAME|PATTERN",
        ),
    ] = None
    classes: Annotated[str | None, option("Keep only these classes.", "A,B")] = None
    scale: Annotated[
        str | None, option("counts, intensities, proportions, logged or other.", "SCALE")
    ] = None
    genes_in: Annotated[
        str | None, option("Where the table has its genes. Default: detected.", "rows|columns")
    ] = None
    annotation: Annotated[str | None, option("A table of probes and gene names.", "FILE")] = None
    shared_with: Annotated[
        str | None,
        option("Use only genes that this cohort, annotation or list also has.", "FILE|A,B"),
    ] = None
    shared_annotation: Annotated[
        str | None, option("The annotation of the --shared-with cohort.", "FILE")
    ] = None
    exclude: Annotated[
        str | None, option("Probes or columns to drop: a file, or names with *.", "FILE|A,B*")
    ] = None
    keep: Annotated[
        str | None,
        option("Numeric columns, such as age, that models may use like genes.", "FILE|A,B"),
    ] = None
    sheet: Annotated[str | None, option("An Excel sheet, or an h5ad layer.", "NAME")] = None
    decimal: Annotated[
        str | None, option("The decimal mark, if the numbers are ambiguous.", ".|,")
    ] = None
    format: Annotated[
        str | None, option("The file's format. Default: detected.", "table|edges|...")
    ] = None

    def read(self, **hints: Any) -> "er.datasets.Dataset":
        """Read the data, and tell the user what was left out or renamed."""
        dataset = er.datasets.read(**asdict(self), **hints)
        tell(dataset.notes)
        return dataset


BY_FILE = (
    *("labels", "target", "time", "event", "event_values", "annotation", "scale", "genes_in"),
    *("exclude", "sheet", "decimal", "format"),
)
"""With several files, these are given once for all, or once for each."""


def reads_data(command: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a command's `data: DataSource` parameter into DATA and the reading options.

    With `data: Annotated[list[DataSource], typer.Argument(...)]` it takes several files.
    """
    path, *options = inspect.signature(DataSource).parameters.values()
    own = inspect.signature(command, eval_str=True).parameters
    # Annotated[DataSource, typer.Argument(...)] words the argument its own way.
    kind, argument = get_args(own["data"].annotation) or (DataSource, get_args(path.annotation)[1])
    several = kind is not DataSource
    path = path.replace(annotation=Annotated[list[str] if several else str, argument])
    parameters = [path if name == "data" else parameter for name, parameter in own.items()]
    for each in options:
        if several and each.name in BY_FILE:
            each = each.replace(
                annotation=Annotated[list[str] | None, get_args(each.annotation)[1]]
            )
        parameters.append(each.replace(kind=each.KEYWORD_ONLY))

    @functools.wraps(command)
    def with_data(**given: Any) -> Any:
        fields = {each.name: given.pop(each.name) for each in [path, *options]}
        return command(data=_by_file(fields) if several else DataSource(**fields), **given)

    with_data.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_data.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_data


def _by_file(fields: dict[str, Any]) -> list[DataSource]:
    count, own = len(fields["path"]), {"path": fields["path"]}
    for name in BY_FILE:
        values = fields[name] or [None]
        if len(values) not in (1, count):
            raise InputError(
                f"`{name}=` is given {len(values)} times for {count} DATA: give it once, or once "
                "for each file in their order, with '' for a file that needs none"
            )
        own[name] = [value or None for value in values] * (count // len(values))
    return [DataSource(**fields | {name: own[name][i] for name in own}) for i in range(count)]
