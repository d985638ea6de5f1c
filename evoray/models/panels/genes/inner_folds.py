"""Selection repeated on parts of the training data, which tells how much to shrink and clip."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import softmax

from evoray.models.panels.genes.estimation import TYPICAL, Shortlist, Shrinkage
from evoray.models.panels.genes.gaussian import GeneModel, LinearScore
from evoray.models.panels.training import Training

LEVELS = (2, 8, 30, 110, 440, 1760)
LEVEL_SPREAD = 1.7
"""The prior's standard deviation around the typical level, in natural logs."""
TYPICAL_SHARES = (0, 0.75)
CLIPS = (1, 2, 4)
EVIDENCE = 0.5
"""Held-out losses also vary with the luck of selection, so they count for less than in full."""


def posterior(log_prior: np.ndarray | float, losses: np.ndarray) -> np.ndarray:
    return softmax(log_prior - EVIDENCE * losses)


class InnerFolds:
    def __init__(self, training: Training, size: int, seed: int) -> None:
        self.training, splits = training, training.splits(seed)
        self.shortlists = [Shortlist(training, train, size) for train, _ in splits]
        self.tests = [test for _, test in splits]

    def models(self, shrinkage: Shrinkage) -> list[GeneModel]:
        return [shortlist.model(shrinkage) for shortlist in self.shortlists]

    def held_out(self, scores: list[LinearScore]) -> np.ndarray:
        """Each sample's score from the fold that left it out."""
        unseen = np.zeros((len(self.training.scaled), self.training.outcome.outputs))
        for score, rows in zip(scores, self.tests, strict=True):
            unseen[rows] = score(self.training.scaled, rows)
        return unseen

    def estimate_shrinkage(self, size: int) -> Shrinkage:
        """Posterior means over a grid, which are far steadier than its best point."""
        if not self.tests:
            return TYPICAL
        # Among several classes, a gene's overall strength says little about the hard pairs.
        sparsities = (0, 1) if self.training.outcome.outputs <= 2 else (0,)
        grid = np.array(list(product(np.log(LEVELS), TYPICAL_SHARES, sparsities)))
        rivals = [Shrinkage._make([np.exp(level), *rest, TYPICAL.clip]) for level, *rest in grid]
        prior = -(((grid[:, 0] - np.log(TYPICAL.level)) / LEVEL_SPREAD) ** 2) / 2
        level, share, sparsity = posterior(prior, self._losses([rivals], size)) @ grid
        found = Shrinkage(float(np.exp(level)), float(share), float(sparsity), TYPICAL.clip)
        losses = self._losses([[found._replace(clip=clip)] for clip in CLIPS], size)
        return found._replace(clip=float(np.exp(posterior(0, losses) @ np.log(CLIPS))))

    def _losses(self, batches: list[list[Shrinkage]], size: int) -> np.ndarray:
        """The held-out loss of each rival. Those of a batch share their clipping."""
        required, scores = len(self.training.rules.required), []
        for shortlist in self.shortlists:
            scores.append(own := list[LinearScore]())
            for rivals in batches:
                model, noises = shortlist.models(rivals)
                for noise, path in zip(noises, model.paths(noises, size, required), strict=True):
                    own.append(replace(model, noise=noise).restrict(path).score(size))
        unseen = np.array([self.held_out(list(each)) for each in zip(*scores, strict=True)])
        return self.training.rate(unseen)[1].sum(axis=1)
