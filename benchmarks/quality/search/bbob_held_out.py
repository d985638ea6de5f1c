"""`auto` beside lq-CMA-ES, the strongest peer, on problems that it was not tuned on.

The peer takes half an hour. Arguments such as `5 10` choose the dimensions to run.
"""

import sys

from benchmarks.common import publish
from benchmarks.quality.search.bbob import own_row, peer_row
from tests.searchers.bbob import suite

INSTANCE = 101
DIMS = 5, 10, 20


def main():
    for dim in [dim for dim in DIMS if str(dim) in sys.argv] or DIMS:
        runs = suite(dim, [INSTANCE])
        publish(
            f"The default searcher beside lq-CMA-ES, {dim} dimensions",
            f"BBOB's instance {INSTANCE}, on which nothing was tuned; one run on all 24 functions. "
            "Both begin at the centre. Scores are as in [search quality](#search-quality-on-bbob).",
            [own_row("auto", runs), peer_row("pycma", "lq-CMA-ES", runs)],
        )


if __name__ == "__main__":
    main()
