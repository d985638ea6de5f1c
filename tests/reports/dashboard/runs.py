"""Runs with awkward names, errors and files."""

import os

import evoray as er

MARKUP = "<img src=x onerror=window.hacked=1>"
SPACE = {MARKUP: er.Real(1e-3, 1, log=True), "method": er.Choice(["plain", f"<a href=x>{MARKUP}"])}


def simulate(point, workdir):
    if point[MARKUP] > 0.3:
        (workdir / "page.html").write_text("line\n" * 30_000 + MARKUP)
        os.write(2, f"the mesh broke {MARKUP}".encode())
        raise ValueError(f"diverged {MARKUP}")
    return point[MARKUP]


def fragile_search(folder, budget=60):
    options = {"cluster": "inline", "run_dir": folder, "keep": "*.html"}
    return er.minimize(simulate, SPACE, "random", budget, seed=0, **options)
