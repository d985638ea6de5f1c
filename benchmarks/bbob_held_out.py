"""`auto` beside lq-CMA-ES, the strongest peer, on problems that it was not tuned on.

The peer takes minutes. Arguments such as `5 10` choose the dimensions to run.
"""

import sys

from benchmarks.bbob_quality import own_row, peer_row
from benchmarks.common import publish
from tests.searchers.bbob import suite

INSTANCE = 101
FUNCTIONS = {
    5: (range(1, 25), "all 24 functions"),
    10: (range(1, 25), "all 24 functions"),
    20: (range(6, 25, 3), "every third function from f6, as the peer is slow"),
}


def main():
    for dim in [dim for dim in FUNCTIONS if str(dim) in sys.argv] or FUNCTIONS:
        functions, which = FUNCTIONS[dim]
        runs = suite(dim, [INSTANCE], functions)
        publish(
            f"The default searcher beside lq-CMA-ES, {dim} dimensions",
            f"BBOB's instance {INSTANCE}, on which nothing was tuned; one run on {which}. Both "
            "begin at the centre. Scores are as in [search quality](#search-quality-on-bbob).",
            [own_row("auto", runs), peer_row("pycma", "lq-CMA-ES", runs)],
        )


if __name__ == "__main__":
    main()
