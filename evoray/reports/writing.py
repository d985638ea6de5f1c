"""From a run folder or a result to report.html and its tables."""

import os
from importlib import import_module
from typing import Any, NamedTuple

from evoray.errors import InputError
from evoray.reports.page import Page
from evoray.storage import RunFolder
from evoray.storage.files import Files

Location = str | os.PathLike[str]
TABLE_LIST = ".report-tables"


class _Kind(NamedTuple):
    """Names, not imports: a search's report should not wait for scikit-learn."""

    result_class: str
    loader: str
    page: str


KINDS = {
    "search": _Kind("Result", "search.loading.load_run", "search_page"),
    "compare": _Kind("Comparison", "studies.comparison_records.load_comparison", "comparison_page"),
    "evaluate": _Kind("Evaluation", "studies.evaluation_result.load_evaluation", "evaluation_page"),
    "select": _Kind("PanelStudy", "studies.panel_result.load_panel_study", "panel_page"),
    "classify": _Kind(
        "Classification", "studies.classification_result.load_classification", "classification_page"
    ),
    "discover": _Kind("Discovery", "studies.discovery_result.load_discovery", "discovery_page"),
}


def write_report(run: Any, out: Location | None = None) -> str:
    """Write report.html and tables/*.csv, and return where the page is.

    `run` is a run's folder, which by default also takes the files, or a result with `out`.
    """
    if out is None and not isinstance(run, str | os.PathLike):
        raise InputError("name a folder for this result's report: write_report(result, out=...)")
    page, folder = _page(run), Files(run if out is None else out)
    files = page.files()
    # Only what an earlier report wrote is removed: the user may keep files of their own here.
    for name in _earlier_tables(folder) - set(files):
        folder.remove(name)
    files[TABLE_LIST] = "".join(f"{name}\n" for name in files if name.startswith("tables/"))
    for name, text in files.items():
        folder.write(name, text.encode(errors="replace"))
    return f"{folder.location.rstrip('/')}/report.html"


def _earlier_tables(folder: Files) -> set[str]:
    if not folder.exists(TABLE_LIST):
        return set()
    present = {f"tables/{name}" for name in folder.names("tables")}
    return present.intersection(folder.read(TABLE_LIST).decode(errors="replace").splitlines())


def to_html(run: Any) -> str:
    """The report of a run folder or a result, as one self-contained page."""
    return _page(run).html()


def _page(run: Any) -> Page:
    if isinstance(run, str | os.PathLike):
        kind = RunFolder.read(run).kind
        if kind not in KINDS:
            raise InputError(f"there is no report for a run of {kind}")
        module, _, loader = KINDS[kind].loader.rpartition(".")
        run = getattr(import_module(f"evoray.{module}"), loader)(run)
    for known in KINDS.values():
        if type(run).__name__ == known.result_class:
            return getattr(import_module(f"evoray.reports.{known.page}"), known.page)(run)
    raise InputError(f"a report needs a run's folder or result, not a {type(run).__name__}")
