"""What the routes share: reading a request, and answering it in JSON."""

import json
from contextlib import AbstractContextManager
from typing import Any

from flask import Response, current_app, request
from werkzeug.exceptions import HTTPException

from evoray.errors import EvorayError, InputError
from evoray.reports.dashboard.runs import OpenRun, Runs
from evoray.storage.plain import plain


def explained(error: Exception) -> Response:
    """Whatever is wrong with one run is that run's message, and never a traceback."""
    if isinstance(error, HTTPException):
        return as_json({"error": error.name}, error.code or 400)
    if isinstance(error, EvorayError | OSError):
        return as_json({"error": str(error)}, 422)
    return as_json({"error": f"This run cannot be read ({type(error).__name__}: {error})."}, 500)


def as_json(content: Any, code: int = 200) -> Response:
    return Response(json.dumps(plain(content, str)), code, mimetype="application/json")


def served_runs() -> Runs:
    return current_app.config["runs"]


def asked_run() -> AbstractContextManager[OpenRun]:
    return served_runs().opened(request.args["run"])


def asked_number(name: str) -> int:
    if (number := request.args.get(name, type=int)) is None:
        raise InputError(f"The {name} must be a whole number.")
    return number
