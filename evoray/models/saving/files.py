"""The model file: a zip archive of `model.json` and the arrays that it refers to."""

import io
import json
import os
import zipfile
from typing import Any

from evoray._version import __version__
from evoray.errors import EvorayError, StorageError
from evoray.models.lazy import sklearn
from evoray.models.panels.fitted import PANELS, STAND_INS
from evoray.models.saving.allowed import NotAllowed
from evoray.models.saving.decoding import Decoder
from evoray.models.saving.encoding import Encoder
from evoray.models.saving.format_1 import RENAMED
from evoray.progress import log
from evoray.storage.files import Files, Location, require_format

FORMAT = 2
MANIFEST = "model.json"
MODEL_IN_RUN = "model.evoray"
# Parts are stored as they are, so only a file that was zipped anew expands at all.
MAX_EXPANSION = 20


class NotSaveable(StorageError):
    """The model holds code."""


def save(model: Any, location: Location) -> None:
    """Write `model`, fitted or not, to `location`, a path or fsspec URL. Nothing is pickled."""
    files, name = Files.holding(location)
    files.write(name, to_bytes(model))


def load(location: Location) -> Any:
    """Return the estimator at `location`: a model file, or the folder of a run that fitted one."""
    return from_bytes(read_model_file(location), os.fspath(location))


def read_model_file(location: Location) -> bytes:
    files, name = Files(location), MODEL_IN_RUN
    if not files.exists(name):
        files, name = Files.holding(location)
    try:
        return files.read(name)
    except (FileNotFoundError, IsADirectoryError):
        raise StorageError(f"{location} is neither a model file nor a run that has one") from None


def to_bytes(model: Any) -> bytes:
    encoder = Encoder()
    try:
        encoded = encoder.encode(model)
    except NotAllowed as error:
        raise NotSaveable(
            f"cannot save {error}: a model file holds data and known estimators, never code"
        ) from None
    manifest = {"format": FORMAT, "evoray": __version__, "scikit-learn": sklearn.__version__}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest | {"model": encoded}))
        for number, part in enumerate(encoder.parts):
            archive.writestr(zipfile.ZipInfo(f"parts/{number}"), part)
    return file.getvalue()


def from_bytes(content: bytes, name: str, light: bool = False) -> Any:
    """If `light`, a panel comes as its fitted half, which loads sooner and can only predict."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _decode(archive, name, MAX_EXPANSION * len(content), light)
    except NotAllowed as error:
        raise StorageError(f"{name} names {error}, which a model file may not hold") from None
    except EvorayError:
        raise
    except Exception as error:  # A damaged file can fail in any of the libraries that it feeds.
        raise StorageError(f"{name} is damaged, or is not an evoray model: {error}") from error


def _decode(archive: zipfile.ZipFile, name: str, most_bytes: int, light: bool) -> Any:
    unread = {member.filename: member for member in archive.infolist()}
    if sum(member.file_size for member in unread.values()) > most_bytes:
        raise StorageError(f"{name} unpacks to more than {MAX_EXPANSION} times its size")

    def take(member_name: str) -> bytes:
        member = unread.pop(member_name)
        with archive.open(member) as file:
            return file.read(member.file_size)

    text = take(MANIFEST)
    manifest = json.loads(text)
    require_format(name, manifest["format"], FORMAT)
    saved_with = manifest["scikit-learn"]
    if b'"sklearn.' in text and saved_with.split(".")[:2] != sklearn.__version__.split(".")[:2]:
        log.warning(f"{name} was saved with scikit-learn {saved_with}, not {sklearn.__version__}")
    renamed = RENAMED if manifest["format"] == 1 else {}
    model = manifest["model"]
    kind = model.get("object", [""])[0] if light and isinstance(model, dict) else ""
    stand_ins = STAND_INS if renamed.get(kind, kind) in PANELS else {}
    return Decoder(lambda number: take(f"parts/{number}"), renamed, stand_ins).decode(model)
