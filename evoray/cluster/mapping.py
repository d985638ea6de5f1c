"""One function over many items: folds, resamples, repeats."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from evoray.cluster import placement
from evoray.cluster.chunks import Lost
from evoray.cluster.pool import Pool
from evoray.errors import ClusterError
from evoray.progress import progress_bar
from evoray.progress.stage import Stage

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def _apply(function: Callable[[Any], Any], first: int, items: list[Any], deadline: float) -> list:
    answers = []
    for item in items:
        answers.append(function(item))
        if time.perf_counter() > deadline:
            break
    return answers


@dataclass
class TaskRunner:
    """Gives `run_tasks` for batch after batch."""

    _pool: Pool
    _bar: Stage

    def __call__(self, items: list[Any]) -> Iterator[tuple[int, Any]]:
        self._pool.submit(0, items)
        left = len(items)
        while left:
            for done in self._pool.collect(math.inf):
                if isinstance(done.result, Lost):
                    raise ClusterError(f"task {done.first} failed: {done.result.reason}")
                left -= len(done.items)
                self._bar.update(len(done.items))
                yield from enumerate(done.result, done.first)

    def workers(self) -> int:
        return self._pool.workers


@contextmanager
def task_runner(
    function: Callable[[Item], Answer],
    expected: int,
    cluster: str = "auto",
    progress: str = "",
    total: int = 0,
    **needs: Any,
) -> Iterator[TaskRunner]:
    """For `expected` items in all. A resumed stage has a larger `total`."""
    cluster = cluster if placement.user_has_ray() else placement.when_it_pays(cluster)
    show = None if progress and not placement.inside_task else False
    pool = Pool(partial(_apply, function), cluster, expected=expected, report_each=True, **needs)
    with pool, progress_bar(max(total, expected), progress, show) as bar:
        bar.skip(bar.total - expected)
        bar.facts = pool.occupancy
        yield TaskRunner(pool, bar)


def run_tasks(
    function: Callable[[Item], Answer], items: list[Item], **options: Any
) -> Iterator[tuple[int, Answer]]:
    """Call `function` on each item, in this process or as Ray tasks.

    Args:
        function: It is sent to the cluster once, so bind large data to it and not to the items.
        items: The argument of each call.

    Keyword Args:
        cluster: As in `minimize`. The default, "auto", uses your Ray if there is one. Otherwise it
            starts inline, and moves to an embedded Ray once the remaining work pays for that.
        progress: The label of a progress bar.
        resources: What one call needs, such as `{"CPU": 2}`.

    Yields:
        `(index, function(item))`, as each call finishes.
    """
    if items:
        with task_runner(function, len(items), **options) as run:
            yield from run(items)


def map_tasks(function: Callable[[Item], Answer], items: Iterable[Item], **options: Any) -> list:
    """Return `function(item)` for each item, in order. The options are those of `run_tasks`."""
    answers = dict(run_tasks(function, list(items), **options))
    return [answers[index] for index in range(len(answers))]
