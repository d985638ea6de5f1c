import time

import pytest

from evoray.cluster.pace import Pace


def test_slow_work_is_made_only_for_a_free_worker():
    assert Pace(10_000, None).plan(slots=16, bid=0, cost=60.0) == 16


def test_work_waits_in_line_while_the_caller_thinks():
    pace = Pace(10_000, None)
    for _ in range(8):
        with pace.waiting():
            pass
        time.sleep(0.03)
    # In 30 ms, 16 workers with 0.6 s each finish 0.8 items.
    assert 16 + 0.8 < pace.plan(slots=16, bid=0, cost=0.6) <= 32


@pytest.mark.parametrize(("expected", "chunk"), [(10**6, 100), (1200, 20), (10, 1)])
def test_quick_work_goes_in_chunks_that_leave_a_search_its_rounds(expected, chunk):
    pace = Pace(expected, None)
    pace.plan(slots=2, bid=0, cost=0.001)
    assert pace.chunk == chunk


def test_a_bid_for_nodes_stays_in_proportion_to_the_work():
    widths = [Pace(expected, None).plan(slots=0, bid=16, cost=None) for expected in (5, 50, 5000)]
    assert widths == [1, 5, 16]
