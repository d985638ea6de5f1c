import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue

import numpy as np
import pytest

import evoray as er
from evoray.progress import display, progress_bar, stage
from evoray.progress.wording import duration, printable, summary_of
from tests.search.objectives import BOX, sphere


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def work(self, counted, items, seconds_each, at_once=1):
        for _ in range(items // at_once):
            self.now += seconds_each
            counted.update(at_once)
        return counted.state()["seconds_left"]


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(stage, "monotonic", clock := Clock())
    return clock


def test_the_time_left_follows_the_recent_pace_and_not_the_replay_or_the_start(clock):
    counted = stage.Stage(2000, "items")
    clock.now += 500
    counted.skip(1000)
    assert counted.state()["seconds_left"] is None
    assert clock.work(counted, 1, 40) is None
    assert clock.work(counted, 2, 3) == pytest.approx(997 * 3)
    assert clock.work(counted, 397, 3) == pytest.approx(600 * 3)
    assert clock.work(counted, 300, 1) == pytest.approx(300)
    counted.deadline = clock.now + 40
    assert counted.state()["seconds_left"] == 40


def test_the_time_left_counts_down_then_grows_and_is_withdrawn_in_a_stall(clock):
    counted = stage.Stage(800, "items")
    counted.facts = lambda: {"workers": 8}
    assert clock.work(counted, 8, 9000, at_once=8) == pytest.approx(99 * 9000)
    assert clock.work(counted, 80, 3600, at_once=8) == pytest.approx(89 * 3600)
    clock.now += 1800
    assert counted.state()["seconds_left"] == pytest.approx(88.5 * 3600)
    clock.now += 18000
    assert counted.state()["seconds_left"] == pytest.approx(92.5 * 3600)
    clock.now += 300_000
    assert summary_of(counted.state()) == "88/800 items (11%), no result for 3 d 16 h"
    assert clock.work(counted, 8, 1, at_once=8) and counted.state()["stalled"] is None


def test_the_wait_for_a_batch_of_items_is_no_stall(clock):
    counted = stage.Stage(10_000, "items")
    clock.work(counted, 500, 60, at_once=100)
    clock.now += 590
    assert counted.state()["stalled"] is None
    clock.now += 20
    assert counted.state()["stalled"] == 610


@pytest.mark.parametrize("workers", [1, 4, 64])
def test_on_uneven_evaluations_after_a_slow_start_the_estimate_is_close(clock, workers):
    ends = 20 + np.random.default_rng(0).lognormal(0, 0.5, (workers, 200)).cumsum(axis=1)
    ends = np.sort(ends, axis=None)[: 150 * workers]
    counted, ratios = stage.Stage(len(ends), "items"), []
    counted.facts = lambda: {"workers": workers}
    for done, clock.now in enumerate(ends[: 120 * workers]):
        counted.update()
        if done % workers == 0 and (left := counted.state()["seconds_left"]):
            ratios.append(left / (ends[-1] - clock.now))
    assert len(ratios) > 115 and 0.6 < min(ratios) < max(ratios) < 1.6
    assert np.median(ratios) == pytest.approx(1, abs=0.1)


def test_wording():
    seconds = 0.2, 59.6, 61, 3600, 12_345, 86_400 + 59, 200_000
    words = ["0 s", "1 min", "1 min 1 s", "1 h", "3 h 25 min", "1 d", "2 d 7 h"]
    assert [*map(duration, seconds)] == words
    assert [summary_of({"done": n, "unit": "rounds"}) for n in (1, 2)] == ["1 round", "2 rounds"]
    assert printable("é\x1b[2J\n\x9b\u202e") == r"é\x1b[2J\n\x9b\u202e"


@pytest.fixture
def hasty(monkeypatch):
    for name in "TICK", "FIRST_BAR", "FIRST_LINE", "LONGEST_GAP", "UNCOUNTED":
        monkeypatch.setattr(display, f"{name}_SECONDS", 0.005)


def await_text(capsys, pattern):
    seen, deadline = "", time.monotonic() + 30
    while not re.search(pattern, seen):
        assert time.monotonic() < deadline, seen
        out, err = capsys.readouterr()
        assert out == ""
        seen += err
        time.sleep(0.002)
    return seen


def test_lines_go_on_while_one_evaluation_lasts(hasty, capsys):
    answers, seen = iter([None, 7.0, 2.5]), []

    def objective(x):
        if (answer := next(answers, 9)) == 9 and not seen:
            line = (
                r"search: 3/10 evaluations \(30%\), best 7, 1 failed, about \d+ s left \[\d+ s]\n"
            )
            seen.append(await_text(capsys, rf"(\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d {line}){{2}}"))
        return answer

    er.maximize(objective, BOX, "de", 10, 0, run_dir=f"memory://{id(seen)}/run")
    assert "\r" not in seen[0]


def test_the_log_gives_the_first_failure_once_while_the_search_goes_on(hasty, capsys):
    calls, seen = iter(range(10)), []

    def objective(x):
        if (call := next(calls)) < 2:
            raise ValueError(f"attempt {call}\nwent wrong")
        if call == 2:
            seen.append(await_text(capsys, r"the first failure: .*\n(.*\n){2}"))
        return 1.0

    er.minimize(objective, BOX, "de", 10, 0, run_dir=f"memory://{id(seen)}/run")
    assert seen[0].count("failure: ValueError: attempt 0 went wrong") == seen[0].count("first") == 1


def test_quick_or_silenced_work_says_nothing(capsys, request):
    er.minimize(sphere, BOX, "de", 50, 0)
    request.getfixturevalue("hasty")
    er.minimize(lambda x: time.sleep(0.01) or 1, BOX, "de", 5, 0, show_progress=False)
    assert capsys.readouterr() == ("", "")


def test_a_command_speaks_between_its_stages_and_of_those_that_nest(hasty, capsys):
    with display.DISPLAY.showing("classify"):
        await_text(capsys, r"classify: working \[")
        with progress_bar(4, "models", None), progress_bar(10, "folds", None) as folds:
            folds.skip(5)
            await_text(capsys, r"classify: 0/4 models \(0%\); 5/10 folds \(50%\) \[")


def test_a_terminal_gets_a_bar_that_is_wiped(hasty, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_bar(4, "folds", None) as folds:
        folds.skip(2)
        assert "\n" not in await_text(capsys, r"\r 50%\|.*\| 2/4 folds")
    assert re.search(r"\r +\r$", capsys.readouterr().err)


def tickers():
    return [thread for thread in threading.enumerate() if thread.name == "evoray-progress"]


@pytest.mark.parametrize("fails", [False, True])
def test_the_thread_ends_with_the_last_stage(fails):
    with suppress(ZeroDivisionError), progress_bar(4, "models", None):
        with progress_bar(10, "folds", None):
            [ticker] = tickers()
        assert ticker.is_alive()
        if fails:
            raise ZeroDivisionError
    assert not ticker.is_alive()


def test_stages_that_begin_and_end_in_many_threads_leave_none_behind(hasty):
    def work(_):
        for _ in range(100):
            with progress_bar(1, "items", None):
                time.sleep(0.0002)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert tickers() == []


def test_a_stage_may_be_ended_by_the_thread_that_shows_it(hasty):
    ended_by = SimpleQueue()

    def end_it():
        stack.close()
        ended_by.put(threading.current_thread())
        return {}

    stack = ExitStack()
    stack.enter_context(progress_bar(4, "items", None)).facts = end_it
    ticker = ended_by.get(timeout=30)
    ticker.join(30)
    assert ticker is not threading.current_thread() and not ticker.is_alive()
