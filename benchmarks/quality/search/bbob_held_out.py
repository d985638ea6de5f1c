"""`auto` beside lq-CMA-ES, the strongest peer, on problems that it was not tuned on."""

from benchmarks.common import publish
from benchmarks.quality.search.bbob import own_row, peer_row
from tests.searchers.bbob import suite

INSTANCE = 101
DIMS = 5, 10, 20


def rows(dim):
    runs = suite(dim, [INSTANCE])
    for row in own_row("auto", runs), peer_row("pycma", "lq-CMA-ES", runs):
        yield {"Dimensions": dim} | row


if __name__ == "__main__":
    publish(
        "The default searcher beside lq-CMA-ES",
        f"Each searcher runs once on all 24 functions of BBOB's instance {INSTANCE}, on which "
        "nothing was tuned, and begins at the centre. The scores are those of "
        "[search quality on BBOB](#search-quality-on-bbob).",
        [row for dim in DIMS for row in rows(dim)],
    )
