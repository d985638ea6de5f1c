"""GEO accessions and OpenML ids, downloaded once into a cache."""

import hashlib
import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evoray.datasets.limits import check_bytes
from evoray.errors import InputError
from evoray.progress import progress_bar

if TYPE_CHECKING:
    import requests

GEO_URL = "https://ftp.ncbi.nlm.nih.gov/geo"
OPENML_URL = "https://www.openml.org/api/v1"
TIMEOUT_SECONDS = (10, 60)
RETRIES, BACKOFF_SECONDS = 3, 0.5


@dataclass(frozen=True)
class Download:
    path: Path
    target: str | None = None
    ignored: list[str] = field(default_factory=list)


class _Absent(InputError):
    """The server has no such file."""


def fetch(source: str) -> Download | None:
    """The cached file for an accession or id, or None if `source` is a path."""
    geo = re.fullmatch(r"(?:geo:)?(GSE\d+(?:-GPL\d+)?)", source, re.IGNORECASE)
    openml = re.fullmatch(r"openml:(\d+)", source, re.IGNORECASE)
    if re.fullmatch(r"G(DS|SM|PL)\d+", source) and not Path(source).is_file():
        raise InputError(f"{source} is not a GEO series: give the GSE accession that it belongs to")
    if not (geo or openml) or Path(source).is_file():
        return None
    return _fetch_geo(geo[1].upper()) if geo else _fetch_openml(openml[1]) if openml else None


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("EVORAY_CACHE") or user_cache_path("evoray"))


def _fetch_geo(accession: str) -> Download:
    series = accession.partition("-")[0]
    base = os.environ.get("EVORAY_GEO_URL", GEO_URL).rstrip("/")
    folder = f"{base}/series/GSE{series[3:-3]}nnn/{series}/matrix/"
    path = cache_folder() / "geo" / f"{accession}_series_matrix.txt.gz"
    try:
        if not path.exists():
            _download(accession, folder + path.name, path, starts_with=b"\x1f\x8b")
    except _Absent:
        with _get(accession, folder) as listing:
            parts = sorted(set(re.findall(rf"({series}(?:-GPL\d+)?)_series_matrix", listing.text)))
        if not parts:
            raise
        raise InputError(f"GEO has one matrix a platform: name {' or '.join(parts)}") from None
    return Download(path)


def _fetch_openml(number: str) -> Download:
    name, folder = f"openml:{number}", cache_folder() / "openml"
    described, path = folder / f"{number}.json", folder / f"{number}.arff"
    base = os.environ.get("EVORAY_OPENML_URL", OPENML_URL).rstrip("/")
    if not described.exists():
        _download(name, f"{base}/json/data/{number}", described, starts_with=b"{")
    try:
        description = json.loads(described.read_bytes())["data_set_description"]
        url = description["url"]
    except (ValueError, KeyError, TypeError) as error:
        described.unlink()
        raise InputError(f"OpenML's description of {name} cannot be read") from error
    if not path.exists():
        _download(name, url, path, md5=description.get("md5_checksum"))
    target, *other_targets = _names(description.get("default_target_attribute")) or [None]
    ignored = [_names(description.get(key)) for key in ("row_id_attribute", "ignore_attribute")]
    return Download(path, target, [*other_targets, *ignored[0], *ignored[1]])


def _names(value: Any) -> list[Any]:
    """OpenML gives names as a list, or in one text with commas."""
    names = value if isinstance(value, list) else (value or "").split(",")
    return [name.strip('" ') for name in names if name]


def _download(
    name: str, url: str, path: Path, starts_with: bytes = b"", md5: str | None = None
) -> None:
    """Only a whole, checked file gets its place in the cache."""
    import requests

    path.parent.mkdir(parents=True, exist_ok=True)
    with _get(name, url) as response, tempfile.TemporaryDirectory(dir=path.parent) as folder:
        size = int(response.headers.get("Content-Length", 0))
        check_bytes(name, size)
        partial, digest = Path(folder) / path.name, hashlib.md5(usedforsecurity=False)
        try:
            with progress_bar(size, "bytes", None, name) as bar, partial.open("wb") as file:
                for block in response.iter_content(1 << 16):
                    if not file.tell() and not block.lstrip().startswith(starts_with):
                        raise InputError(f"{url} sent something other than {name}")
                    file.write(block)
                    check_bytes(name, file.tell(), max(response.raw.tell(), size) or None)
                    digest.update(block)
                    bar.update(len(block))
        except requests.RequestException as error:
            raise InputError(f"the download of {name} broke off: try again") from error
        if not partial.stat().st_size or (md5 and digest.hexdigest() != md5):
            raise InputError(f"the download of {name} is empty or fails its checksum: try again")
        partial.replace(path)


def _get(name: str, url: str) -> "requests.Response":
    import requests
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        RETRIES,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    try:
        response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
    except requests.RequestException as error:
        raise InputError(f"cannot download {name}: no answer from {url}") from error
    if response.ok:
        return response
    with response:
        if response.status_code == requests.codes.not_found:
            raise _Absent(f"{name} does not exist, or is not public: nothing is at {url}")
        try:
            reason = response.json()["error"]["message"]
        except (ValueError, KeyError, TypeError):
            reason = f"{response.status_code} {response.reason}"
    raise InputError(f"cannot download {name}: {url} answered {reason!r}")
