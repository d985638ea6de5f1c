"""The parts of a report, and their rendering as one self-contained HTML page."""

import base64
import re
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from typing import NamedTuple

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from evoray._version import __version__
from evoray.datasets.names import made_distinct, text_index
from evoray.reports import tables
from evoray.reports.figures import rendered
from evoray.reports.pdfs import as_pdfs
from evoray.reports.style import HALF
from evoray.storage import spreadsheets

MAX_EMBEDDED_CSV = 150_000
"""Characters; a larger table is only in the run's folder, to keep the page easy to send."""
MAX_COLUMNS, MAX_CELL = 24, 240


class Highlight(NamedTuple):
    """A headline figure at the top of the page."""

    value: str
    label: str
    detail: str = ""


@dataclass
class Plot:
    title: str
    figure: Figure
    caption: str = ""

    @property
    def wide(self) -> bool:
        return self.figure.get_figwidth() > HALF

    @cached_property
    def svg(self) -> bytes:
        return rendered(self.figure, "svg")

    @property
    def url(self) -> str:
        """For `<img>`, where browsers run no script and fetch nothing."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


@dataclass
class Table:
    name: str
    """The stem of its files under `tables/`."""
    title: str
    frame: pd.DataFrame
    caption: str = ""
    rows: int = 30
    """How many rows the page shows; the CSV has them all."""
    wide: bool = True
    for_papers: bool = False
    """Whether it is also written as Markdown and LaTeX."""

    @cached_property
    def csv(self) -> str:
        return spreadsheets.to_csv(self.frame)

    @property
    def url(self) -> str | None:
        if len(self.csv) > MAX_EMBEDDED_CSV:
            return None
        return "data:text/csv;charset=utf-8;base64," + base64.b64encode(self.csv.encode()).decode()

    @property
    def shown(self) -> list[list[tuple[str, bool]]]:
        """The header and first rows, each cell with whether it is a number."""
        table = spreadsheets.flatten(self.frame.head(self.rows)).iloc[:, :MAX_COLUMNS]
        numeric = spreadsheets.numeric_columns(table)
        header, *body = tables.cells(table)
        body = [[cell[:MAX_CELL] + "…" * (len(cell) > MAX_CELL) for cell in row] for row in body]
        return [list(zip(row, numeric, strict=True)) for row in [header, *body]]

    @property
    def size(self) -> str:
        return counted(len(self.frame), "row")

    @property
    def abridged(self) -> bool:
        return len(self.frame) > self.rows or self.frame.shape[1] >= MAX_COLUMNS


Parts = list[Plot | Table | str]
"""Plots, tables and paragraphs, in order."""


@dataclass
class Section:
    title: str
    parts: Parts


@dataclass
class Page:
    title: str
    lead: str
    highlights: list[Highlight]
    sections: list[Section]
    cautions: list[str] = field(default_factory=list)

    def html(self) -> str:
        source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        return environment.from_string(source).render(page=self, version=__version__)

    def files(self) -> dict[str, bytes]:
        """The page, its tables and its figures, by file name."""
        parts, written = [part for section in self.sections for part in section.parts], {}
        for part in parts:
            if isinstance(part, Table):
                written[f"tables/{part.name}.csv"] = part.csv
                if part.for_papers:
                    written[f"tables/{part.name}.md"] = tables.to_markdown(part.frame)
                    written[f"tables/{part.name}.tex"] = tables.to_latex(part.frame)
        written["report.html"] = self.html()
        figures = _figure_files([part for part in parts if isinstance(part, Plot)])
        return figures | {name: text.encode(errors="replace") for name, text in written.items()}


def _figure_files(plots: list[Plot]) -> dict[str, bytes]:
    """Each is named after its title."""
    stems = ["_".join(re.findall("[a-z0-9]+", plot.title.lower()))[:60] for plot in plots]
    written = {}
    svgs, pdfs = [plot.svg for plot in plots], as_pdfs([plot.figure for plot in plots])
    for stem, svg, pdf in zip(made_distinct(text_index(stems)), svgs, pdfs, strict=True):
        written[f"figures/{stem}.svg"], written[f"figures/{stem}.pdf"] = svg, pdf
    return written


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
