"""One function over many items: folds, resamples, repeats."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from evoray.cluster import placement
from evoray.cluster.chunks import Lost
from evoray.cluster.pool import Pool
from evoray.errors import ClusterError
from evoray.progress import progress_bar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def _apply(function: Callable[[Any], Any], first: int, items: list[Any], deadline: float) -> list:
    answers = []
    for item in items:
        answers.append(function(item))
        if time.perf_counter() > deadline:
            break
    return answers


def run_tasks(
    function: Callable[[Item], Answer],
    items: Iterable[Item],
    *,
    cluster: str = "auto",
    resources: Mapping[str, float] | None = None,
    progress: str | None = None,
) -> Iterator[tuple[int, Answer]]:
    """Yield (index, function(item)) as each finishes. The function is stored once: bind data to it.

    "auto" uses the user's Ray if there is one; otherwise it starts inline and moves to an
    embedded Ray when the measured remaining work pays for that.
    """
    listed = list(items)
    if not listed:
        return
    if not placement.user_has_ray():
        cluster = placement.when_it_pays(cluster)
    work, left = partial(_apply, function), len(listed)
    show = None if progress and not placement.inside_task else False
    with (
        Pool(work, cluster, expected=left, resources=resources, report_each=True) as pool,
        progress_bar(left, progress or "", show) as bar,
    ):
        pool.submit(0, listed)
        while left:
            for done in pool.collect(math.inf):
                if isinstance(done.result, Lost):
                    raise ClusterError(f"task {done.first} failed: {done.result.reason}")
                left -= len(done.items)
                bar.update(len(done.items))
                yield from enumerate(done.result, done.first)


def map_tasks(
    function: Callable[[Item], Answer], items: Iterable[Item], **options: Any
) -> list[Answer]:
    """The results of `run_tasks`, in the order of the items."""
    answers = dict(run_tasks(function, items, **options))
    return [answers[index] for index in range(len(answers))]
