"""Bayesian optimization: batches by expected improvement under a Gaussian process."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy

from evoray.searchers.auto.numbers.opening import with_guides, with_prior
from evoray.searchers.parts.operators import in_cells
from evoray.searchers.parts.team import Team
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import State, Task

if TYPE_CHECKING:
    from evoray.searchers.auto.gaussian_process import GaussianProcess

CURVE_CROWD, PATIENCE = 12, 12
SOFTNESS = 0.3
CANDIDATES = 300
FEW_WORKERS, STRETCH = 4, 3.0
FEWEST_POINTS, MOST_POINTS = 4, 400


class Bayesian(State):
    """Asked at any time, it believes that the points still running will turn out as predicted."""

    def __init__(self, task: Task, batch: int, team: Team) -> None:
        self.task, self.batch, self._team = task, batch, team
        self.points, self.losses = np.empty((0, task.dim)), np.empty(0)
        self._unordered = Unordered(task)
        self._tuned_at = self._asked = self._awaited = 0
        self._daring, self._first_losses = 1.0, list[float]()
        self._last_gain = np.inf, 0
        self._design = self._first_points(team.point)
        self._running: dict[int, np.ndarray] = {}
        if task.prior:
            self._design, known = with_prior(task, self._design)
            self.observe(*known)

    @cached_property
    def _model(self) -> "GaussianProcess":
        # SciPy is slow to import, and the first points need none of it.
        from evoray.searchers.auto.gaussian_process import GaussianProcess

        return GaussianProcess(self.task.space.unordered)

    @property
    def size(self) -> int:  # type: ignore[override]
        # In an ordered search, only the curves of earlier batches can stop a training.
        is_whole = self._asked and not self.task.has_curves
        return len(self._design[: None if is_whole else self.batch]) or self.batch

    @property
    def has_ties(self) -> bool:
        """Among the better half, since penalties and a symmetric space's corners tie too."""
        finite = self.losses[np.isfinite(self.losses)]
        better = finite[: len(finite) // 2]
        return len(np.unique(better)) < len(better)

    def ask(self, count: int) -> np.ndarray:
        points = self._from_design(count)
        points = points if len(points) else self._propose(count)
        self._running.update(enumerate(points, self._asked))
        self._asked += len(points)
        return points

    def _from_design(self, count: int) -> np.ndarray:
        points, self._design = self._design[:count], self._design[count:]
        if not len(self._design):
            _ = self._model  # Ahead of its first fit, so that the loop can limit its BLAS.
        return points

    def tell(self, ids: np.ndarray, losses: np.ndarray) -> None:
        points = np.array([self._running.pop(id) for id in ids.tolist()])
        self.observe(*with_guides(self.task, points, losses))

    def take_over(self, results: list[tuple[np.ndarray, np.ndarray]], asked: int) -> None:
        """Other methods have opened with so many points, which stand in for the design's first."""
        self._from_design(asked)
        self._awaited = asked
        for points, losses in results:
            self.overhear(points, losses)

    def overhear(self, points: np.ndarray, losses: np.ndarray) -> None:
        if self._awaited > 0:
            self._awaited -= len(points)
            self.observe(points, losses)

    def observe(self, points: np.ndarray, losses: np.ndarray) -> None:
        self._first_losses = [*self._first_losses, *losses[np.isfinite(losses)][:20]][:20]
        points, losses = (
            np.concatenate([self.points, points]),
            np.concatenate([self.losses, losses]),
        )
        if not self.task.noisy:
            _, first = np.unique(self._cells(points), axis=0, return_index=True)
            points, losses = points[first], losses[first]
        # Starting points may be many, and a fit costs the cube of their number.
        kept = losses.argsort(kind="stable")[:MOST_POINTS]
        self.points, self.losses = points[kept], losses[kept]

    def _first_points(self, centre: np.ndarray) -> np.ndarray:
        """The starting points or the centre, then a Latin hypercube."""
        task = self.task
        count = max(min(2 * task.dim + 4, task.budget // 4), self.batch, task.workers) - 1
        strata = task.rng.random((count, task.dim)).argsort(axis=0)
        first = task.start if len(task.start) else centre[None]
        return np.concatenate([first, (strata + task.rng.random(strata.shape)) / count])

    def _propose(self, batch: int) -> np.ndarray:
        rng, model, team = self.task.rng, self._model, self._team
        # Of other methods' points only the best, since a descent's steps would crowd out the rest.
        if team.loss < self.losses.min(initial=np.inf):
            self.observe(team.point[None], np.array([team.loss]))
        targets = ranks = _warp(self.losses)
        if len(targets) < min(self.task.used, FEWEST_POINTS) or not targets.any():
            return self.task.space.sample(rng, batch)
        # Many workers would crowd round one optimum, so some of them trust the model less.
        crowd = self.task.workers / FEW_WORKERS
        if self.task.has_curves and self._first_losses:
            typical = float(np.median(self._first_losses))
            targets, crowd = _soft_warp(self.losses, typical), max(crowd, self._boredom(typical))
        self._daring = crowd ** rng.random() if crowd > 1 else 1
        tune = len(targets) >= 1.2 * self._tuned_at
        self._tuned_at = len(targets) if tune else self._tuned_at
        cells = self._cells(self.points)
        model.fit(cells, targets, tune)
        if len(np.unique(ranks)) < 0.8 * len(targets):
            return self._cross_plateau(batch)
        # Without noise, what the model calls noise is roughness, and a lucky point counts as found.
        fitted = model.predict(cells)[0] if self.task.noisy else targets
        leaders = self.points[fitted.argsort()[:5]]
        best, count = fitted.min(), max(CANDIDATES, 4 * batch)
        if self._running:
            running = self._cells(np.array(list(self._running.values())[-MOST_POINTS:]))
            beliefs = model.predict(running)[0]
            cells, best = np.concatenate([cells, running]), min(best, beliefs.min())
            model.fit(cells, np.concatenate([targets, beliefs]), tune=False)
        pool = np.concatenate([self._far(count), self._near(leaders, count)])
        gains = self._gain(best, *model.predict(self._cells(pool))[:2])
        pool = pool[np.argsort(-gains)[:count]]
        pool = np.concatenate([pool, self._near(pool[:10], count)])
        return pool[self._choose(self._cells(pool), cells, best, batch)]

    def _boredom(self, typical: float) -> float:
        """Long shots cost little where poor trainings are cut short, so it turns to them once
        its gains have dried up."""
        best, (record, since) = self.losses.min(), self._last_gain
        if best < record - 0.01 * (typical - best):
            self._last_gain = best, since = best, self._asked
        return min(((self._asked - since) / PATIENCE) ** 2, CURVE_CROWD)

    def _cross_plateau(self, batch: int) -> np.ndarray:
        """Many ties, as in an error rate, make the model too sure that nothing is left to gain.

        So it only screens random neighbours of the best points, and sends one scout afar.
        """
        scouts = int((self._asked + batch) // self.batch > self._asked // self.batch)
        rng, count = self.task.rng, batch - scouts
        leaders = self.points[np.lexsort((rng.random(len(self.losses)), self.losses))[:4]]
        parents = leaders[rng.integers(len(leaders), size=3 * count)]
        mirrored = np.abs(1 - np.abs(1 - rng.normal(parents, 0.1)))
        near = self._unordered.vary(mirrored, parents, changes=0.5)
        picks = self._model.predict(self._cells(near))[0].reshape(count, 3).argmin(axis=1)
        far = self.task.space.sample(rng, CANDIDATES)
        means, variances, _ = self._model.predict(self._cells(far))
        scout = far[(means - 3 * np.sqrt(variances.clip(0))).argmin()]
        return np.vstack([near[3 * np.arange(count) + picks], scout])[:batch]

    def _choose(self, pool: np.ndarray, tried: np.ndarray, best: float, batch: int) -> list[int]:
        """Each pick is believed to turn out as predicted, which steers the next elsewhere."""
        model, chosen = self._model, []
        means, variances, seen = model.predict(pool)
        known = {row.tobytes() for row in tried}
        spent = np.array([row.tobytes() in known and not self.task.noisy for row in pool])
        for _ in range(batch):
            pick = int(np.where(spent, -1, self._gain(best, means, variances)).argmax())
            chosen.append(pick)
            spent |= (pool == pool[pick]).all(axis=1)
            shared = model.kernel(pool[pick, None], pool)[0] - seen[:, pick] @ seen
            shared /= np.sqrt(max(variances[pick], 0) + model.noise + 1e-8)
            variances, seen = variances - shared**2, np.vstack([seen, shared])
            best = min(best, means[pick])
        return chosen

    def _gain(self, best: float, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        roughness = 0 if self.task.noisy else self._model.noise
        return _expected_gain(best, means, self._daring * variances + roughness)

    def _far(self, count: int) -> np.ndarray:
        """Random points; when daring, stretched onto the walls, which chance seldom reaches."""
        points = self.task.space.sample(self.task.rng, count)
        if self._daring == 1:
            return points
        stretched = 0.5 + (points - 0.5) * self.task.rng.uniform(1, STRETCH, (count, 1))
        return np.where(self.task.space.unordered, points, stretched.clip(0, 1))

    def _near(self, centres: np.ndarray, count: int) -> np.ndarray:
        rng = self.task.rng
        parents = centres[rng.integers(len(centres), size=count)]
        steps = rng.standard_normal(parents.shape) * 10 ** rng.uniform(-2.5, -0.5, (count, 1))
        steps *= rng.random(parents.shape) < rng.uniform(0.3, 1.3, (count, 1))
        return self._unordered.vary(np.clip(parents + steps, 0, 1), parents, changes=0.5)

    def _cells(self, points: np.ndarray) -> np.ndarray:
        return in_cells(points, self.task.space.levels)


def _warp(losses: np.ndarray) -> np.ndarray:
    """Normal scores of the ranks: failures and huge losses cannot flatten the rest."""
    ordered = np.sort(losses)
    ranks = ordered.searchsorted(losses, "left") + ordered.searchsorted(losses, "right")
    return scipy.special.ndtri(ranks / (2 * len(losses)))


def _soft_warp(losses: np.ndarray, typical: float) -> np.ndarray:
    """For forecasts, whose errors would decide the ranks among the best."""
    if not (scale := typical - losses.min()) > 0:
        return _warp(losses)
    targets = np.log(np.minimum((losses - losses.min()) / scale, 4) + SOFTNESS)
    return (targets - targets.mean()) / targets.std()


def _expected_gain(best: float, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    deviations = np.sqrt(np.maximum(variances, 1e-12))
    z = (best - means) / deviations
    return deviations * (z * scipy.special.ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
