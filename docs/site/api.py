"""The API reference: a page for each package that lists public names in an `__init__.pyi`."""

import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent

# In these packages users only construct a class, so only the base classes show their methods.
WITH_METHODS = {
    "spaces": {"Space"},
    "searchers": {"AsynchronousSearcher", "Pending", "Searcher", "State", "Task", "Unordered"},
}
# evoray makes these and hands them to the user, so their constructors are not shown.
RETURNED = {"Classification", "Comparison", "Discovery", "Evaluation", "Job", "JobStatus"}
RETURNED |= {"PanelStudy", "Prediction", "Predictor", "Result", "RunStatus", "Task"}
NO_MEMBERS = {"members": False, "inherited_members": False}


def public_names() -> dict[str, dict[str, str]]:
    """For each package, its public names and the subpackage in which each is defined."""
    packages = {}
    for stub in sorted(ROOT.glob("evoray/**/__init__.pyi"), key=lambda stub: stub.parent):
        parts = stub.parent.relative_to(ROOT).parts
        packages[".".join(parts)] = {
            alias.name: [*parts, *line.module.split(".")][1]
            for line in ast.parse(stub.read_text()).body
            if isinstance(line, ast.ImportFrom) and line.module
            for alias in line.names
        }
    return packages


def pages() -> dict[str, str]:
    written = {}
    for package, names in public_names().items():
        blocks = [f"# {package}", _block(package, NO_MEMBERS | {"show_root_heading": False})]
        for name in sorted(names, key=lambda name: (not name[0].islower(), name.lower())):
            options = {"merge_init_into_class": name not in RETURNED}
            if name not in WITH_METHODS.get(names[name], {name}):
                options |= NO_MEMBERS
            blocks.append(_block(f"{package}.{name}", options))
        written[f"reference/{package}.md"] = "\n\n".join(blocks) + "\n"
    return written


def _block(path: str, options: dict[str, bool]) -> str:
    return f"::: {path}\n    options: {options}"


def missing_from(site: Path) -> list[str]:
    """The public names that have no entry in the built site, or an entry without text."""
    missing = []
    for package, names in public_names().items():
        page = (site / "reference" / package / "index.html").read_text()
        for name in names:
            _, heading, rest = page.partition(f'<h2 id="{package}.{name}"')
            text = rest.partition('<div class="doc doc-contents first">')[2].lstrip()
            if not heading or not text.startswith("<p>"):
                missing.append(f"{package}.{name}")
    return missing
