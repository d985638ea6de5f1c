"""What every request must pass, and what every answer carries."""

import hmac
import re
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug import Response

# Any port, since a tunnel may give it another. Other names are how DNS rebinding arrives.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.I)
POLICY = "Content-Security-Policy"
# plotly.js writes inline styles. They can fetch nothing, since no other origin is allowed.
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
    "img-src 'self' data: blob:; frame-src 'self'; base-uri 'none'; form-action 'none'"
)
REPORT_POLICY = (
    "sandbox allow-downloads; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
)
HEADERS = {
    POLICY: "sandbox; default-src 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def guarded(app: WSGIApplication, token: str) -> WSGIApplication:
    """Serve `app` under /TOKEN/, so that the page's relative addresses all carry the token.

    A cookie would also go to every other server on this host.
    """

    def serve(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        def start_with_headers(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            return start(status, list((HEADERS | dict(headers)).items()), *error)

        return (_refusal(environ, token) or app)(environ, start_with_headers)

    return serve


def _refusal(environ: WSGIEnvironment, token: str) -> Response | None:
    if not LOOPBACK.fullmatch(environ.get("HTTP_HOST", "")):
        return Response("The dashboard answers only as 127.0.0.1 or localhost.\n", 403)
    if not hmac.compare_digest((shift_path_info(environ) or "").encode(), token.encode()):
        return Response("Open the whole address that `evoray dashboard` printed.\n", 403)
    if environ["REQUEST_METHOD"] != "GET":
        return Response("The dashboard only reads.\n", 405, {"Allow": "GET"})
    return None
