"""The user's own modules, which workers on other machines do not have."""

import hashlib
import importlib
import io
import site
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from evoray.cluster.temporary import temporary_folder, using_temporary_files
from evoray.storage.fingerprints import holds_data, is_plain

MAX_SOURCE_BYTES = 20 * 2**20

_installed_sources: tuple[str, tempfile.TemporaryDirectory[str]] | None = None


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(folders)


def is_user_module(name: str | None) -> bool:
    """Whether a module is the script or lies outside Python, installed packages and evoray."""
    if name == "__main__" or name not in sys.modules:
        return True
    file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
    return isinstance(file, str) and is_user_file(name, file)


def _is_installed(path: str) -> bool:
    return path.startswith(_library_folders()) or "site-packages" in path


@cache
def is_user_file(module: str, file: str) -> bool:
    return file.endswith(".py") and not _is_installed(file) and module.partition(".")[0] != "evoray"


def holds_code(value: Any) -> bool:
    """False if `value` is installed classes and plain settings, which a fingerprint covers."""
    if is_plain(value) or holds_data(value):
        return False
    if isinstance(value, Mapping | list | tuple):
        return any(map(holds_code, value.values() if isinstance(value, Mapping) else value))
    if callable(value) or is_user_module(type(value).__module__):
        return True
    if hasattr(value, "get_params"):
        return holds_code(value.get_params(deep=False))
    return holds_code(vars(value)) if is_dataclass(value) else True


def user_modules() -> dict[str, ModuleType]:
    return {name: module for name, module in list(sys.modules.items()) if is_user_module(name)}


def user_search_path() -> list[str]:
    folders = (str(Path(folder).absolute()) for folder in sys.path)
    return [folder for folder in folders if not _is_installed(folder)]


def pack_sources() -> bytes:
    """A zip of the Python files of the user's imported packages and those beside the script."""
    sources: dict[str, Path] = {}
    for name, module in user_modules().items():
        file = getattr(module, "__file__", None)
        if not file or not file.endswith(".py") or not Path(file).is_file():
            continue
        path, place = Path(file), name.replace(".", "/")
        if path.name == "__init__.py":
            found = path.parent.rglob("*.py")
            sources |= {f"{place}/{p.relative_to(path.parent).as_posix()}": p for p in found}
        elif name == "__main__":
            sources = {
                p.name: p for p in path.parent.glob("*.py") if _is_sibling(p, path)
            } | sources
        elif not name.startswith("__"):
            sources[f"{place}.py"] = path
    packed, room = io.BytesIO(), MAX_SOURCE_BYTES
    with zipfile.ZipFile(packed, "w") as archive:
        for place, path in sorted(sources.items(), key=lambda item: (item[0].count("/"), item[0])):
            room -= path.stat().st_size
            if room > 0:
                archive.writestr(zipfile.ZipInfo(place), path.read_bytes())
    return packed.getvalue()


def _is_sibling(path: Path, script: Path) -> bool:
    """A module beside the script that the script names, perhaps to import it later."""
    named = path.stem.isidentifier() and path.stem.encode() in script.read_bytes()
    return named and path != script and path.is_file() and script.name != "__main__.py"


def install_sources(packed: bytes, search_path: list[str]) -> None:
    """On a worker: make the user's modules importable, and forget copies that were edited."""
    global _installed_sources
    # Where the real files exist they win over the copies, since data may lie beside them.
    sys.path[:0] = [path for path in search_path if path not in sys.path and Path(path).is_dir()]
    digest = hashlib.sha256(packed).hexdigest()
    if _installed_sources and _installed_sources[0] == digest:
        return
    folder = temporary_folder("code")
    with using_temporary_files(), zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(folder.name)
    if _installed_sources:
        old = Path(_installed_sources[1].name)
        sys.path.remove(str(old))
        for path in old.rglob("*.py"):
            new = folder.name / path.relative_to(old)
            if not new.exists() or new.read_bytes() != path.read_bytes():
                _forget_modules(old)
                break
    sys.path.append(folder.name)
    importlib.invalidate_caches()
    _installed_sources = digest, folder


def _forget_modules(folder: Path) -> None:
    tops = {path.stem for path in folder.iterdir()}
    for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
        if is_user_module(name):
            del sys.modules[name]
