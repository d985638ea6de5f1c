"""From a run folder or a result to report.html, its tables and its figures."""

import os
from collections.abc import Callable
from typing import Any

from evoray.errors import InputError
from evoray.reports.comparison.page import comparison_page
from evoray.reports.discovery.page import discovery_page
from evoray.reports.page import Page
from evoray.reports.panels.page import panel_page
from evoray.reports.search.page import search_page
from evoray.reports.validation.classification_page import classification_page
from evoray.reports.validation.evaluation_page import evaluation_page
from evoray.reports.validation.prediction_page import prediction_page
from evoray.search.result import Result
from evoray.storage import RunFolder
from evoray.storage.files import Files, Location
from evoray.studies.comparison.result import Comparison
from evoray.studies.discovery.result import Discovery
from evoray.studies.panels.result import PanelStudy
from evoray.studies.validation.classification.result import Classification
from evoray.studies.validation.prediction.result import Prediction
from evoray.studies.validation.results import Evaluation

FILE_LIST = ".report-tables"
FOLDERS = "tables", "figures"

PAGES: dict[Any, Callable[[Any], Page]] = {
    Result: search_page,
    Comparison: comparison_page,
    Evaluation: evaluation_page,
    PanelStudy: panel_page,
    Classification: classification_page,
    Discovery: discovery_page,
    Prediction: prediction_page,
}


def write_report(run: Any, out: Location | None = None) -> str:
    """Write report.html, tables/ and figures/.

    Args:
        run: A run folder of any kind, or a result.
        out: The folder for the files. The default is the run folder, so a result needs it.

    Returns:
        The path or URL of report.html.
    """
    if out is None and not isinstance(run, str | os.PathLike):
        raise InputError("name a folder for this result's report: write_report(result, out=...)")
    page, folder = _page(run), Files(run if out is None else out)
    files = page.files()
    # Only what an earlier report wrote is removed: the user may keep files of their own here.
    for name in _earlier_files(folder) - set(files):
        folder.remove(name)
    files[FILE_LIST] = "".join(f"{name}\n" for name in files if "/" in name).encode()
    for name, content in files.items():
        folder.write(name, content)
    return f"{folder.location.rstrip('/')}/report.html"


def _earlier_files(folder: Files) -> set[str]:
    if not folder.exists(FILE_LIST):
        return set()
    present = {f"{each}/{name}" for each in FOLDERS for name in folder.names(each)}
    return present.intersection(folder.read(FILE_LIST).decode(errors="replace").splitlines())


def to_html(run: Any) -> str:
    """The report of a run folder or a result, as one self-contained page."""
    return _page(run).html()


def _page(run: Any) -> Page:
    if isinstance(run, str | os.PathLike):
        kind = RunFolder(run).kind
        if not (known := [result for result in PAGES if result.kind == kind]):
            raise InputError(f"there is no report for a run of {kind}")
        run = known[0].load(run)
    if not (known := [result for result in PAGES if isinstance(run, result)]):
        raise InputError(f"a report needs a run's folder or result, not a {type(run).__name__}")
    return PAGES[known[0]](run)
