"""How much each parameter matters: total Sobol indices of a model of the history.

A search crowds its points around the best, so statistics of the history itself describe that
corner. The model is fitted to well-spread evaluations, and is asked about the whole space.
"""

from typing import NamedTuple

import numpy as np

from evoray.cluster.threads import limit_threads
from evoray.errors import InputError
from evoray.search.analysis.features import Parameter, parameters_of
from evoray.search.analysis.parts import MOST_PARAMETERS, applying
from evoray.search.analysis.surrogate import Surrogate
from evoray.search.points import PointLog
from evoray.spaces import Space

FEWEST_EVALUATIONS = 5
CANDIDATES, MOST_NUMBERS, DRAWS = 4000, 2_000_000, 2048
OUTLYING = 20
"""A value so many spreads beyond the usual ones is a penalty or a divergence, and is capped."""


class Importance(NamedTuple):
    shares: dict[str, float]
    """By parameter, largest first. They add up to 1, or are all 0 if nothing can be said."""
    explained: float
    """The share of the variance that the model predicts at points that it has not seen."""


def importance(space: Space, points: PointLog, ids: np.ndarray, values: np.ndarray) -> Importance:
    """`values` are those of the evaluations `ids`, and NaN where there is none."""
    if (count := sum(part.dim > 0 for part in space.column_spaces())) > MOST_PARAMETERS:
        raise InputError(f"importances take at most {MOST_PARAMETERS} parameters, not {count:,}")
    most = max(min(CANDIDATES, MOST_NUMBERS // space.dim), 50)
    rows = _candidates(np.flatnonzero(np.isfinite(values)), most)
    seen, values = points.take(ids[rows]), values[rows]
    parameters = parameters_of(space, seen)
    shares, explained = np.zeros(count), 0.0
    if len(rows) >= FEWEST_EVALUATIONS and values.min() < values.max():
        with limit_threads(1):
            shares, explained = _fitted_shares(space, parameters, seen, values)
    order = np.argsort(-shares, kind="stable").tolist()
    return Importance({parameters[at].name: float(shares[at]) for at in order}, explained)


def _candidates(rows: np.ndarray, most: int) -> np.ndarray:
    """Of a long history, many of the first rows, where searchers explore, and some others."""
    if len(rows) <= most:
        return rows
    early = np.geomspace(1, len(rows), most // 2).astype(np.int64) - 1
    anywhere = np.random.default_rng(0).integers(len(rows), size=most // 2)
    return rows[np.union1d(early, anywhere)]


def _fitted_shares(
    space: Space, parameters: list[Parameter], seen: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, float]:
    applies = applying(space, space.scale(seen))
    places = np.hstack([each.features(seen, applies).place for each in parameters])
    rows = _spread_rows(places, int(np.clip(20 * len(parameters), 200, 400)))
    values = _capped(values[rows] / np.abs(values).max())
    if values.min() == values.max():
        return np.zeros(len(parameters)), 0.0
    model = Surrogate([each.features(seen[rows], applies[rows]) for each in parameters], values)
    totals = _total_effects(space, parameters, model)
    anywhere = space.sample(np.random.default_rng(0), 256)
    applies = applying(space, space.scale(anywhere))
    explained = model.explained([each.features(anywhere, applies) for each in parameters])
    return np.round(totals / (totals.sum() or 1), 12), explained


def _spread_rows(places: np.ndarray, count: int) -> np.ndarray:
    """Each next row is the farthest from those before it."""
    lengths, gaps = (places**2).sum(axis=1), np.full(len(places), np.inf)
    rows = [0]
    while len(rows) < min(count, len(places)):
        gaps = np.minimum(gaps, lengths + lengths[rows[-1]] - 2 * (places @ places[rows[-1]]))
        gaps[rows[-1]] = -np.inf
        rows.append(int(gaps.argmax()))
    return np.array(rows)


def _capped(values: np.ndarray) -> np.ndarray:
    """The first values are the most widely spread, so they show what is usual."""
    low, high = np.quantile(values[: max(len(values) // 4, 12)], [0.2, 0.8], method="nearest")
    reach = OUTLYING * (high - low) or np.inf
    return np.clip(values, low - reach, high + reach)


def _total_effects(space: Space, parameters: list[Parameter], model: Surrogate) -> np.ndarray:
    """Jansen's estimator: the mean squared change when one parameter alone is drawn again."""
    rng, draws = np.random.default_rng(0), int(np.clip(MOST_NUMBERS // 40 // space.dim, 256, DRAWS))
    points, others = space.sample(rng, draws), space.sample(rng, draws)
    applies = applying(space, space.scale(points))
    starts = [each.span.start for each in parameters]

    def terms(at: int, points: np.ndarray, applies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return model.terms(at, parameters[at].features(points, applies))

    effects, distances = terms(0, points, applies)
    for at in range(1, len(parameters)):
        effect, distance = terms(at, points, applies)
        effects, distances = effects + effect, distances + distance
    before, totals = model.predict(effects, distances), []
    for at, parameter in enumerate(parameters):
        moved = points.copy()
        moved[:, parameter.span] = others[:, parameter.span]
        now = applies if applies.all() else applying(space, space.scale(moved))
        after = effects, distances
        for changed in {at, *np.flatnonzero((now != applies).any(axis=0)[starts]).tolist()}:
            old, new = terms(changed, points, applies), terms(changed, moved, now)
            after = after[0] + new[0] - old[0], after[1] + new[1] - old[1]
        totals.append(np.mean((model.predict(*after) - before) ** 2))
    return np.array(totals)
