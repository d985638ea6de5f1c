"""Builds the manual as a site, in build/manual/site. Run it with `make docs`.

The pages are copied into build/manual/pages, where the generated reference joins them.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from docs.site import api, commands

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build" / "manual"
PAGES = BUILD / "pages"


def written_pages() -> dict[str, str]:
    """The pages of docs/, with those from outside it moved in beside them."""
    pages = {
        str(page.relative_to(ROOT / "docs")): page.read_text() for page in ROOT.glob("docs/**/*.md")
    }
    for name in "CHANGELOG.md", "CONTRIBUTING.md":
        pages[name] = (ROOT / name).read_text().replace("](docs/", "](")
    return {
        name: re.sub(r"\]\(\.\./(?=CHANGELOG|CONTRIBUTING|examples/)", "](", text)
        for name, text in pages.items()
    }


def main() -> None:
    shutil.rmtree(BUILD, ignore_errors=True)
    shutil.copytree(ROOT / "docs", PAGES, ignore=shutil.ignore_patterns("site", "*.md"))
    shutil.copytree(ROOT / "examples", PAGES / "examples", ignore=shutil.ignore_patterns("__*"))
    shutil.copy(HERE / "style.css", PAGES)
    shutil.copy(HERE / "zensical.toml", BUILD)
    (PAGES / "reference").mkdir()
    pages = written_pages() | api.pages() | commands.pages()
    for name, text in pages.items():
        (PAGES / name).write_text(text)
    config = (BUILD / "zensical.toml").read_text()
    if unlisted := [name for name in pages if f'"{name}"' not in config]:
        sys.exit(f"The navigation in docs/site/zensical.toml lacks: {', '.join(unlisted)}")

    if subprocess.call([sys.executable, "-m", "zensical", "build", "--strict"], cwd=BUILD):
        sys.exit("The manual has the faults above")
    if missing := api.missing_from(BUILD / "site"):
        sys.exit(f"These public names have no docstring in the reference: {', '.join(missing)}")


if __name__ == "__main__":
    main()
