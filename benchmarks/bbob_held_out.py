"""`auto` beside lq-CMA-ES, the strongest peer, on problems that it was not tuned on."""

from benchmarks.bbob_quality import SCORES, own_row, peer_row
from benchmarks.common import publish
from tests.searchers.bbob import suite

INSTANCE = 101
FUNCTIONS = {5: range(1, 25), 10: range(1, 25), 20: range(2, 25, 2)}


def main():
    rows = []
    for dim, functions in FUNCTIONS.items():
        runs = suite(dim, [INSTANCE], functions)
        pair = own_row("auto", runs), peer_row("pycma", "lq-CMA-ES", runs)
        rows += [{"Dim": dim, "Functions": len(runs)} | row for row in pair]
    publish(
        "The default searcher beside lq-CMA-ES",
        f"BBOB's instance {INSTANCE}; `auto` was tuned on instances 11-16 in 10 dimensions. Both "
        "begin at the centre. The peer is slow, so each function runs once, and in 20 dimensions "
        f"only the even-numbered ones. {SCORES}",
        rows,
    )


if __name__ == "__main__":
    main()
