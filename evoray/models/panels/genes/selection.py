"""Choosing a panel's genes and size, and scoring samples that had no part in the choice."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from evoray.errors import InputError
from evoray.models.base import search_within
from evoray.models.panels.columns import Rules
from evoray.models.panels.genes.estimation import TYPICAL, Shortlist, Shrinkage
from evoray.models.panels.genes.gaussian import GeneModel, LinearScore, blend
from evoray.models.panels.genes.inner_folds import InnerFolds, posterior
from evoray.models.panels.training import Training
from evoray.search.optimize import minimize
from evoray.spaces import Subset

LARGEST_PANEL = 500
SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50)
"""The choices of "auto", and the nested panels that are blended into a larger one."""
STANDARD_ERRORS, SHARE_OF_GAIN = 0.5, 0.02
"""How much "auto" may give up. The usual one standard error loses accuracy on few samples."""
SMALLER_ODDS = 0.01
TUNED_SIZE = 20
SPARE_CANDIDATES = 80
DEFAULT_BUDGET = 2000

Panels = dict[int, tuple[LinearScore, np.ndarray]]
"""By rising size: the score, and each sample's score from a selection without it."""


class Selection(NamedTuple):
    panels: Panels
    shrinkage: Shrinkage
    evaluations: int = 0


def select_genes(panel: Any, training: Training, smaller: bool) -> Selection:
    """By the settings of `panel`. With `smaller`, also the panels of its first genes."""
    rules, required = training.rules, len(training.rules.required)
    is_auto = panel.max_features == "auto"
    wanted = max(SIZES[-1], required) if is_auto else panel.max_features
    size = int(min(wanted, rules.allowed.sum()))
    if size > LARGEST_PANEL:
        raise InputError(f"a panel holds at most {LARGEST_PANEL} genes, not {panel.max_features}")
    if size < required:
        raise InputError(f"`required=` names {required} genes, more than `max_features={size}`")
    if not size:
        outputs, none = training.outcome.outputs, np.empty(0)
        score = LinearScore(none.astype(int), none, none, np.empty((0, outputs)), np.zeros(outputs))
        return Selection({0: (score, score(training.scaled))}, TYPICAL)

    folds = InnerFolds(training, size, panel.seed_)
    shrinkage = folds.estimate_shrinkage(max(min(size, TUNED_SIZE), required))
    paths = [model.restrict(_greedy(model, size, rules)) for model in folds.models(shrinkage)]
    held_out = cache(lambda count: folds.held_out([path.score(count) for path in paths]))
    rungs = sorted({int(np.clip(each, required, size)) for each in SIZES})
    if is_auto and not folds.tests:
        size = max(min(size, TUNED_SIZE), required)
    elif is_auto:
        losses = training.rate(np.array([0 * training.offset, *map(held_out, rungs)]))[1]
        size = rungs[smallest_as_good(losses[1:], losses[0], training.groups)]

    model = Shortlist(training, np.arange(len(training.scaled)), size).model(shrinkage)
    genes, evaluations = _greedy(model, size, rules), 0
    is_asked = panel.budget is not None or panel.searcher != "ga"
    if size > required and (is_asked or rules.max_cost < np.inf):
        genes, evaluations = _search(panel, model, genes, size, rules)
    path = model.restrict(genes)
    path = path.restrict(path.forward_selection(len(genes), required))

    sizes = [*range(max(required, 1), len(genes) * smaller), len(genes)]
    counts = sorted({*sizes, *(rung for rung in rungs if rung < len(genes))})
    # Under a limit on cost, a fold's whole panel may be longer than this one.
    nested = {n: (path.score(n), held_out(size if n == len(genes) else n)) for n in counts}
    return Selection(_blend_nested(training, nested, sizes), shrinkage, evaluations)


def _blend_nested(training: Training, nested: Panels, sizes: list[int]) -> Panels:
    """Each of `sizes`, averaged with the panels of its first genes by their posterior odds.

    Where a few genes carry all of the signal, this keeps the others from adding noise.
    """
    counts, scores = list(nested), [score for score, _ in nested.values()]
    unseen = np.array([held_out for _, held_out in nested.values()])
    (factors, losses), panels = training.rate(unseen), {}
    for size in sizes:
        last = counts.index(size)
        among = [*(at for at in range(last) if at == 0 or counts[at] in SIZES), last]
        prior = np.append(np.full(len(among) - 1, SMALLER_ODDS), 1)
        shares = posterior(np.log(prior), losses[among].sum(axis=1)) * factors[among]
        shares[-1] += 1e-3 * shares.sum() or 1  # Every gene keeps a weight.
        shares /= shares.sum()
        blended = blend([scores[at] for at in among], shares)
        panels[size] = blended, np.tensordot(shares, unseen[among], 1)
    return panels


def smallest_as_good(losses: np.ndarray, no_genes: np.ndarray, groups: np.ndarray | None) -> int:
    """The first row of (sizes, samples) that falls short of the best by chance, or by a trifle."""
    best = losses[losses.sum(axis=1).argmin()]
    excess, trifle = losses - best, SHARE_OF_GAIN * max((no_genes - best).sum(), 0)
    if groups is not None:
        excess = np.array([np.bincount(groups, row) for row in excess])
    errors = excess.std(axis=1) * np.sqrt(excess.shape[1])
    return int((excess.sum(axis=1) <= np.maximum(STANDARD_ERRORS * errors, trifle)).argmax())


def _greedy(model: GeneModel, size: int, rules: Rules) -> np.ndarray:
    """Under a limit on cost, the better of going by gain and by gain for the cost."""
    select = partial(model.forward_selection, size, len(rules.required))
    if rules.max_cost == np.inf:
        return select()
    limits = {"costs": rules.costs[model.columns], "max_cost": rules.max_cost}
    panels = [select(**limits, by_value=each) for each in (False, True)]
    return min(panels, key=lambda genes: model.restrict(genes).error_bound())


def _search(
    panel: Any, model: GeneModel, start: np.ndarray, size: int, rules: Rules
) -> tuple[np.ndarray, int]:
    """Swap genes of `start` for those that forward selection would go on to add."""
    required, is_costed = len(rules.required), rules.max_cost < np.inf
    select = partial(model.forward_selection, size + SPARE_CANDIDATES, required)
    spare = [select(costs=rules.costs[model.columns], by_value=each) for each in {False, is_costed}]
    pool = np.append(start, np.setdiff1d(spare, start))
    candidates, free = model.restrict(pool), min(size, len(pool)) - required
    if free < 1:
        return start, 0
    costs = np.append(rules.costs[candidates.columns], 0)
    objective = partial(_loss, candidates, required, costs, rules.max_cost)
    space = Subset(len(pool) - required, max_size=free, min_size=1 if is_costed else free)
    options = {
        "start": np.arange(max(len(start) - required, 1)),
        "budget": panel.budget or DEFAULT_BUDGET,
        "vectorized": int(np.clip(2**21 // max(size, model.effects.shape[1]) ** 2, 2, 256)),
    }
    result = search_within(panel, minimize, objective, space, panel.seed_, **options)
    best = np.append(np.arange(required), required + result.best)
    is_affordable = costs[best].sum() <= rules.max_cost + 1e-9
    return pool[best] if is_affordable else start, result.evaluations


def _loss(
    model: GeneModel, required: int, costs: np.ndarray, max_cost: float, others: Any
) -> np.ndarray:
    """A panel that costs too much is worse than any other, and the more so the dearer."""
    first = np.tile(np.arange(required), (len(others), 1))
    panels = np.hstack([first, np.where(others.indices < 0, -1, others.indices + required)])
    excess = costs[panels].sum(axis=1) - max_cost
    worst = 2 * np.log(model.effects.shape[1] + 1)
    return np.where(excess > 1e-9, worst + excess, model.error_bounds(panels))
