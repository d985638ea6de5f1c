"""The default searcher. The other files of this folder hold its methods."""

from dataclasses import dataclass
from typing import ClassVar

from evoray.errors import check_count
from evoray.searchers.auto import constrained, discrete, fronts
from evoray.searchers.auto.numbers.portfolio import Portfolio, is_modelled
from evoray.searchers.protocol import AsynchronousSearcher, State, Task


@dataclass(frozen=True)
class Auto(AsynchronousSearcher):
    """The default searcher. It runs the methods that suit the space, and favours those that gain.

    Args:
        batch: In an ordered search, the number of workers to fill. Steps that would propose fewer
            points, such as line searches, are widened. An asynchronous search does not need it.
    """

    any_objectives: ClassVar[bool] = True

    batch: int = 1

    def __post_init__(self) -> None:
        check_count("batch", self.batch, 1, 256)

    def start(self, task: Task) -> State:
        if task.objectives > 1:
            return fronts.start(task, self.batch)
        is_discrete = task.space.unordered.all() or discrete.is_annealed(task)
        if is_discrete and not is_modelled(task):
            return discrete.start(task, self.batch)
        if task.constrained:
            return constrained.start(task, self.batch)
        return Portfolio(task, self.batch)
