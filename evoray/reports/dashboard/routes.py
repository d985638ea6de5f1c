"""The page's files, and the routes for runs of every kind."""

import json
from importlib.metadata import distribution
from typing import Any

from flask import Blueprint, Flask, Response, request, send_file

from evoray.reports.dashboard.answers import (
    as_json,
    asked_run,
    explained,
    served_runs,
)
from evoray.reports.dashboard.guard import PAGE_POLICY, POLICY, REPORT_POLICY
from evoray.reports.dashboard.runs import Runs, Search, brief
from evoray.reports.dashboard.search_routes import search_api
from evoray.reports.search.catalogue import plots_for
from evoray.storage.folder import RunFolder

MOST_PARAMETERS, PLOT_FIELDS = 200, ("name", "title", "section", "slow", "most_parameters")
MOST_CHARACTERS = 100_000

api = Blueprint("api", __name__, url_prefix="/api")


def build_app(runs: Runs) -> Flask:
    app = Flask(__name__)
    app.config.update(runs=runs)
    app.register_blueprint(api)
    app.register_blueprint(search_api)
    app.register_error_handler(Exception, explained)

    @app.get("/")
    def page() -> Response:
        response = app.send_static_file("index.html")
        response.headers[POLICY] = PAGE_POLICY
        return response

    @app.get("/plotly.js")
    def plotly() -> Response:
        bundle = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
        return send_file(str(bundle), "text/javascript", max_age=86_400)

    return app


def _heading() -> dict[str, Any]:
    return {"title": served_runs().folder.title, "notice": served_runs().folder.catch_up()}


@api.get("/runs")
def list_of_runs() -> Response:
    return as_json(_heading() | {"runs": served_runs().listed()})


@api.get("/run")
def one_run() -> Response:
    answer = _heading()
    with asked_run() as run:
        answer["status"] = status = brief(run.poll())
        status["resume"] = status["resume"] and (served_runs().folder.resume or status["resume"])
        if run.follower:
            answer |= _outline(run.search)
    return as_json(answer)


def _outline(search: Search) -> dict[str, Any]:
    result, plots = search.result, plots_for(search.digest)
    return {
        "version": search.version,
        "searcher": result.searcher,
        "seed": result.seed,
        "asynchronous": result.asynchronous,
        "objectives": list(result.objectives.items()),
        "best": search.columns.best,
        "parameters": list(search.digest.spaces)[:MOST_PARAMETERS],
        "plots": [{field: getattr(plot, field) for field in PLOT_FIELDS} for plot in plots],
    }


@api.get("/settings")
def settings() -> Response:
    run = RunFolder(served_runs().folder.run(request.args["run"]))
    lines = [(name, _lines(value)[:MOST_CHARACTERS]) for name, value in run.settings.items()]
    return as_json({"settings": lines})


def _lines(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(
            f"{name}: {json.dumps(item, ensure_ascii=False)}" for name, item in value.items()
        )
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@api.get("/report")
def report() -> Response:
    page = served_runs().report(request.args["run"])
    return Response(page, mimetype="text/html", headers={POLICY: REPORT_POLICY})
