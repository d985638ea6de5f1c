"""The routes for a search's plots, history and kept files."""

import json
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO, Any

from flask import Blueprint, Response, request, send_file

from evoray.errors import EvorayError, InputError, check_choice
from evoray.reports.charts.description import Chart
from evoray.reports.charts.interactive import to_plotly
from evoray.reports.dashboard import history
from evoray.reports.dashboard.answers import (
    as_json,
    asked_number,
    asked_run,
    served_runs,
)
from evoray.reports.search.catalogue import plots_for
from evoray.reports.search.convergence import overlay
from evoray.reports.search.parameters import MOST_SLICES

MOST_OVERLAID, MOST_REASONS, MOST_FILES, PREVIEW_BYTES = 16, 50, 200, 100_000
MOST_RANKED, CONDITION = 20, "where."

search_api = Blueprint("search", __name__, url_prefix="/api")


@search_api.get("/plot")
def plot() -> Response:
    with asked_run() as run:
        digest = run.search.digest
        plots = {plot.name: plot for plot in plots_for(digest)}
        wanted = plots[check_choice("plot", request.args["name"], plots)]
        # In the order of the space, so that panels keep their places as the ranking changes.
        asked = set(request.args.getlist("parameter"))
        names = [name for name in digest.spaces if name in asked]
        choices = {"names": names, "objective": request.args.get("objective")}
        chart = wanted.chart(digest, **choices if wanted.most_parameters else {})
        is_ranked = wanted.slow and len(digest.spaces) > MOST_SLICES
        return _chart(chart, ranking=digest.parameters[:MOST_RANKED] if is_ranked else None)


@search_api.get("/overlay")
def overlaid() -> Response:
    names, digests, problems = request.args.getlist("run"), {}, []
    if len(names) > MOST_OVERLAID:
        raise InputError(f"At most {MOST_OVERLAID} runs can be overlaid.")
    with ExitStack() as stack:
        for name in sorted(set(names)):  # Locks are always taken in one order.
            try:
                run = stack.enter_context(served_runs().opened(name))
                run.refresh()
                digests[name] = run.search.digest
            except EvorayError as error:
                problems.append(f"{name}: {error}")
        if not digests:
            raise InputError(" ".join(problems))
        by = check_choice("by", request.args["by"], ["evaluations", "clock"])
        return _chart(overlay(digests, by=by), problems=problems)


def _chart(chart: Chart, **more: Any) -> Response:
    answer = {"caption": chart.caption, "columns": chart.columns, "panels": to_plotly(chart)}
    return Response(json.dumps(answer | more), mimetype="application/json")


def _asked_query() -> history.Query:
    """Without a column to sort by, the latest evaluation comes first."""
    asked = request.args
    conditions = {k.removeprefix(CONDITION): asked[k] for k in asked if k.startswith(CONDITION)}
    return history.Query(
        conditions, asked.get("sort"), "descending" in asked or "sort" not in asked
    )


@search_api.get("/history")
def page_of_history() -> Response:
    number, find = request.args.get("page", 1, int), request.args.get("find", "")
    with asked_run() as run:
        return as_json(history.page(run.search.columns, _asked_query(), number, find))


@search_api.get("/history.csv")
def whole_history() -> Response:
    with asked_run() as run:
        pieces = history.csv_pieces(run.search.columns, _asked_query(), run.lock)
    saved = {"Content-Disposition": "attachment; filename=history.csv"}
    return Response(pieces, mimetype="text/csv", headers=saved)


@search_api.get("/failures")
def failures() -> Response:
    with asked_run() as run:
        table = run.search.digest.failures
    return as_json({"distinct": len(table), "reasons": table[:MOST_REASONS].to_dict("records")})


@search_api.get("/evaluation")
def evaluation() -> Response:
    with asked_run() as run:
        return as_json(history.details(run.search.columns, asked_number("evaluation")))


@search_api.get("/files")
def kept_files() -> Response:
    """Apart from the rest of an evaluation, since a job's take some seconds to fetch."""
    files = [
        *served_runs().folder.kept_files(request.args["run"], asked_number("evaluation")).items()
    ]
    return as_json({"files": files[:MOST_FILES], "more": len(files[MOST_FILES:])})


@search_api.get("/file")
def kept_file() -> Response:
    """A download, or as plain text the end of it, where a log says what went wrong."""
    folder, asked = served_runs().folder, request.args
    name, size = folder.kept_file(asked["run"], asked_number("evaluation"), asked["name"])
    if "download" in asked:
        return _download(folder.files.open(name), PurePosixPath(name).name)
    with folder.files.open(name) as file:
        skipped = file.seek(max(size - PREVIEW_BYTES, 0))
        content = file.read(PREVIEW_BYTES)
    text = None if b"\0" in content else content.decode(errors="replace")
    return as_json({"text": text, "skipped": skipped})


def _download(file: IO[bytes], name: str) -> Response:
    name = "".join(letter if letter.isprintable() else "_" for letter in name)
    return send_file(file, "application/octet-stream", as_attachment=True, download_name=name)
