"""The shrinkage autoencoder tuned by dwarf mongoose optimization (Balaraman and others, 2025)."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone

from evoray.datasets.checks.covariates import covariate_columns, with_covariates
from evoray.errors import InputError, check_choice, check_count
from evoray.models.base import BalancedClassifier, GapsMixin, parameters_as_fields, search_within
from evoray.models.checks import check_features, check_groups, check_training, draw_seed
from evoray.models.folds import inner_folds
from evoray.models.neural.cluster_gpu import fit_on_cluster_gpu
from evoray.models.neural.shrinkage import ShrinkageAutoencoderClassifier
from evoray.models.neural.shrinkage_fitness import HeldOutLoss
from evoray.models.neural.small_budgets import with_population
from evoray.models.prevalence import shares
from evoray.search.optimize import minimize
from evoray.spaces import Real

SPACE = {
    "learning_rate": Real(0.002, 0.04, log=True),
    "weight_decay": Real(0.01, 2.0, log=True),
    "dropout": Real(0.0, 0.7),
    "noise": Real(0.0, 2.0),
}
UNTUNABLE = {"n_networks", "device", "random_state", "cluster"}


@parameters_as_fields
class MongooseNetClassifier(GapsMixin, BalancedClassifier):
    """Tunes a `ShrinkageAutoencoderClassifier` on held-out folds, then refits it on all samples.

    On a CPU each candidate is a task, whose folds train as one batch. On a GPU a whole phase of the
    search trains as one batch. It needs the `torch` extra.

    Args:
        network: The network to tune, if it should have other settings than its defaults.
        space: A dict of its parameters to tune. By default `learning_rate`, `weight_decay`,
            `dropout` and `noise`, the four that may differ within a batch.
        searcher: A searcher's name, or a configured searcher.
        population: The population of a searcher that is given by name.
        budget: The number of candidates.
        folds: The number of folds, and so of networks, for each candidate.
        fitness: The class-balanced "log_loss", or "error_rate" as in the paper.
        scale: Passed to the network. With "auto" the network keeps its own.
        device: Passed to the network in the same way.
        random_state: The seed of the fit.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.

    Attributes:
        best_params_: The winning settings.
        network_: The network refitted with them.
        n_evaluations_: How many candidates were trained.
    """

    network: ShrinkageAutoencoderClassifier | None = None
    space: dict | None = None
    searcher: Any = "dmo"
    population: int = 6
    budget: int = 24
    folds: int = 3
    fitness: str = "log_loss"
    scale: str = "auto"
    device: str = "auto"
    random_state: Any = 0
    cluster: Any = "auto"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        network, space = self._checked_network(), SPACE if self.space is None else self.space
        if not isinstance(space, dict) or not set(space) <= set(network.get_params()) - UNTUNABLE:
            raise InputError(f"space must be a dict of the network's settings, not {space!r}")
        check_choice("fitness", self.fitness, ("log_loss", "error_rate"))
        searcher = with_population(self.searcher, check_count("population", self.population))
        values, self.classes_, labels = check_training(self, X, y)
        seed = network.random_state
        fold_of = inner_folds(labels, check_groups(groups, len(values)), self.folds, seed)
        if fit_on_cluster_gpu(self, network, X, y, groups):
            return self
        device = network.check_settings()
        if self.cluster not in ("auto", "inline") and device != "cpu":
            if network.device != "auto":
                raise InputError(f"`cluster=` offers no {device!r}; omit it to use this machine's")
            device = "cpu"
        network.set_params(device=device, cluster="inline")
        covariates, self.prevalence_ = covariate_columns(X), shares(labels)
        loss = HeldOutLoss(network, values, labels, fold_of, self.fitness, set(space), covariates)
        on_gpu = {"vectorized": True, "cluster": "inline"} if device != "cpu" else {}
        objective = loss.of_batch if on_gpu else loss.of_one
        result = search_within(self, minimize, objective, space, seed, searcher=searcher, **on_gpu)
        self.best_params_, self.n_evaluations_ = dict(result.best), result.evaluations
        network.set_params(**self.best_params_)
        self.network_ = network.fit(with_covariates(values, covariates), self.classes_[labels])
        return self

    def set_params(self, **params: Any) -> Self:
        """`network__steps` and the like also work on the default network."""
        nested = any(name.startswith("network__") for name in params)
        if nested and params.get("network", self.network) is None:
            params["network"] = ShrinkageAutoencoderClassifier()
        return super().set_params(**params)

    def _even_proba(self, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False)
        return self.network_._even_proba(values)

    def _checked_network(self) -> ShrinkageAutoencoderClassifier:
        network = ShrinkageAutoencoderClassifier() if self.network is None else self.network
        if not isinstance(network, ShrinkageAutoencoderClassifier):
            raise InputError(f"network must be a ShrinkageAutoencoderClassifier, not {network!r}")
        stated = {
            key: value for key in ("scale", "device") if (value := getattr(self, key)) != "auto"
        }
        return clone(network).set_params(random_state=draw_seed(self.random_state), **stated)
