"""Against a local server with the layout and errors that GEO and OpenML document."""

import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evoray import InputError
from evoray.datasets import downloads, read

MATRIX = gzip.compress(
    b'!Sample_geo_accession\t"GSM1"\t"GSM2"\n!Sample_characteristics_ch1\t"t: a"\t"t: b"\n'
    b'!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"p"\t1.5\t2.5\n'
    b"!series_matrix_table_end\n"
)
FOLDER = "/geo/series/GSE19nnn/GSE19161/matrix/"
FILE = FOLDER + "GSE19161_series_matrix.txt.gz"
ARFF = (
    b"@relation r\n@attribute key real\n@attribute kind {a,b}\n@attribute g real\n"
    b"@data\n1,a,0.5\n2,b,0.75\n"
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answers = self.server.answers.get(self.path, [(404, b"")])
        status, body, *announced = answers.pop(0) if len(answers) > 1 else answers[0]
        self.send_response(status)
        self.send_header("Content-Length", str(announced[0] if announced else len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("EVORAY_GEO_URL", f"{server.url}/geo")
        monkeypatch.setenv("EVORAY_OPENML_URL", f"{server.url}/api/v1")
        monkeypatch.setenv("EVORAY_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "BACKOFF_SECONDS", 0)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_series_is_downloaded_once_and_a_busy_server_is_asked_again(server):
    server.answers[FILE] = [(503, b""), (200, MATRIX)]
    for accession in ("GSE19161", "gse19161"):
        assert read(accession, target="t").y.to_dict() == {"GSM1": "a", "GSM2": "b"}
    assert server.asked == [FILE, FILE]


def test_a_short_accession_lies_in_gsennn(server):
    server.answers["/geo/series/GSEnnn/GSE15/matrix/GSE15_series_matrix.txt.gz"] = [(200, MATRIX)]
    assert read("GSE15").X["p"].tolist() == [1.5, 2.5]


def test_a_series_on_two_platforms_asks_which(server):
    names = [f"GSE19161-GPL{n}_series_matrix.txt.gz" for n in (96, 97)]
    server.answers[FOLDER] = [(200, "".join(f'<a href="{n}">{n}</a>' for n in names).encode())]
    server.answers[FOLDER + names[1]] = [(200, MATRIX)]
    with pytest.raises(InputError, match="GSE19161-GPL96 or GSE19161-GPL97"):
        read("GSE19161")
    assert read("GSE19161-GPL97").X.shape == (2, 1)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, b""), "does not exist, or is not public"),
        ((500, b""), "answered '500"),
        ((200, b"<html>Sign in</html>"), "something other than GSE19161"),
        ((200, MATRIX[:40], len(MATRIX)), "broke off"),
        ((200, b"", 10**10), "larger than the limit"),
    ],
)
def test_a_failed_download_names_its_cause_and_is_not_cached(server, tmp_path, answer, cause):
    server.answers[FILE] = [answer]
    with pytest.raises(InputError, match=cause):
        read("GSE19161")
    assert not list((tmp_path / "cache" / "geo").iterdir())


def test_openml_gives_its_target_drops_its_row_id_and_checks_its_checksum(server):
    description = {
        "url": f"{server.url}/data/v1/download/7/a.arff",
        "md5_checksum": hashlib.md5(ARFF).hexdigest(),
        "default_target_attribute": "kind",
        "row_id_attribute": "key",
    }
    described = json.dumps({"data_set_description": description}).encode()
    server.answers["/api/v1/json/data/1104"] = [(200, described)]
    server.answers["/data/v1/download/7/a.arff"] = [(200, ARFF + b"3,a,1\n"), (200, ARFF)]
    with pytest.raises(InputError, match="checksum"):
        read("openml:1104")
    for _ in range(2):
        data = read("openml:1104")
        assert (data.X.to_dict("list"), data.y.tolist()) == ({"g": [0.5, 0.75]}, ["a", "b"])
    assert len(server.asked) == 3


def test_openmls_own_error_is_shown(server):
    error = b'{"error": {"code": "111", "message": "Unknown dataset"}}'
    server.answers["/api/v1/json/data/9"] = [(412, error)]
    with pytest.raises(InputError, match="Unknown dataset"):
        read("openml:9")
