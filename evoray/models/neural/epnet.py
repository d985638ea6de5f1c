"""Probabilistic PCA and a network sized by evolutionary programming (Pradhan, 2018)."""

from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from evoray.cluster import limit_threads, map_tasks
from evoray.datasets.checks.covariates import covariate_columns
from evoray.errors import InputError, check_choice, check_count
from evoray.models.base import BalancedClassifier, GapsMixin, parameters_as_fields
from evoray.models.checks import check_features, check_groups, check_training, draw_seed
from evoray.models.neural.epnet_training import DIVERGED, HIGH, LOW, TrainingSetup, search_size
from evoray.models.neural.perceptrons import Perceptrons
from evoray.models.neural.small_budgets import RefillEP, with_population
from evoray.models.preprocessing.expression import fit_scaler
from evoray.models.preprocessing.ppca import PPCA
from evoray.models.prevalence import shares

INPUT_LENGTH = 1.6  # root mean square; short inputs keep sigmoids smooth, which generalises best
SHARPNESS = 8.0  # outputs on target give a probability of 0.98
POPULATION = 10


@parameters_as_fields
class EPNetClassifier(GapsMixin, BalancedClassifier):
    """Probabilistic PCA, then a network whose hidden layer is sized by a search.

    It takes raw expression values, gaps included, and weighs the classes equally.

    Args:
        n_components: How many components `PPCA` keeps.
        max_hidden: Sizes from 1 to this are searched.
        searcher: A name, which gets a population of 10; a searcher; or "paper" for Pradhan's rule.
        budget: The most sizes that one search trains.
        restarts: How many searches run, each with its own folds and weights. The most frequent
            winner is taken.
        fitness: "held_out" is the squared error in cross-validation. "untrained" is the paper's
            fitness, the error of random weights.
        folds: The number of folds for "held_out".
        epochs: The most epochs of full-batch back-propagation.
        learning_rate: Its learning rate.
        momentum: Its momentum.
        target_error: A network stops training once its sum of squared errors is under this.
        n_networks: How many networks of the winning size are trained and averaged.
        scale: As in `ExpressionScaler`. Expression values keep their spread on the log scale, which
            favours genes that vary; "other" values are standardised.
        random_state: The seed of the fit.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.

    Attributes:
        n_hidden_: The size that was taken.
        winners_: The winning size of each restart.
        n_evaluations_: How many sizes were scored, over all restarts.

    Examples:
        >>> from sklearn.datasets import load_wine
        >>> model = EPNetClassifier().fit(*load_wine(return_X_y=True))
        >>> 1 <= model.n_hidden_ <= 20
        True
    """

    n_components: int = 30
    max_hidden: int = 20
    searcher: Any = "ep"
    budget: int = 20
    restarts: int = 3
    fitness: str = "held_out"
    folds: int = 5
    epochs: int = 200
    learning_rate: float = 0.3
    momentum: float = 0.9
    target_error: float = 0.1
    n_networks: int = 10
    scale: str = "auto"
    random_state: Any = 0
    cluster: Any = "auto"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._check_settings()
        searcher = RefillEP() if self.searcher == "paper" else self.searcher
        searcher = with_population(searcher, POPULATION)
        values, self.classes_, labels = check_training(self, X, y)
        groups = check_groups(groups, len(values))
        seed, self.prevalence_ = draw_seed(self.random_state), shares(labels)
        self.scaler_, scaled = fit_scaler(values, self.scale, covariate_columns(X))
        with limit_threads(1):
            logged = self._keep_spread(scaled, values)
            self.ppca_ = PPCA(self.n_components).fit(logged)
            inputs = self._inputs(logged)
        setup = TrainingSetup(
            inputs, labels, self.epochs, self.learning_rate, self.momentum, self.target_error
        )
        folds = self.folds if self.fitness == "held_out" else None
        search = partial(search_size, setup, groups, folds, self.max_hidden, searcher, self.budget)
        results = map_tasks(search, list(range(seed, seed + self.restarts)), cluster=self.cluster)
        self.winners_, errors, evaluations = map(np.array, zip(*results, strict=True))
        votes = np.bincount(self.winners_)[self.winners_]
        self.n_hidden_ = int(self.winners_[np.lexsort((errors, -votes))[0]])
        self.n_evaluations_ = int(evaluations.sum())
        with limit_threads(1):
            networks = setup.untrained([self.n_hidden_], self.n_networks, seed)
            setup.train(networks, np.ones((self.n_networks, len(labels)), dtype=bool))
        if not np.abs(networks.predict(inputs)).max() ** 2 < DIVERGED:
            raise InputError("training diverged: lower learning_rate")
        self.networks_ = networks._asdict()
        return self

    def _even_proba(self, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False)
        inputs = self._inputs(self._keep_spread(self.scaler_.transform(values), values))
        outputs = Perceptrons(**self.networks_).predict(inputs).mean(axis=0).T
        if len(self.classes_) == 2:
            outputs = np.hstack([LOW + HIGH - outputs, outputs])
        return softmax(SHARPNESS * outputs, axis=1)

    def _keep_spread(self, scaled: Any, values: np.ndarray) -> np.ndarray:
        """Undo the scaler's division and its filling of gaps, which PPCA does better."""
        scaled = np.asarray(scaled) * self.scaler_.spreads()
        scaled[np.isnan(values) & self.scaler_.varying_] = np.nan
        return scaled

    def _inputs(self, logged: np.ndarray) -> np.ndarray:
        """Components in proportion to their spread, so that the noisy last ones count least."""
        variances = self.ppca_.explained_variance_
        spread = INPUT_LENGTH * np.sqrt(variances / variances.sum())
        return np.asarray(self.ppca_.transform(logged)) * spread

    def _check_settings(self) -> None:
        for name in "max_hidden", "budget", "restarts", "epochs", "n_networks":
            check_count(name, getattr(self, name))
        check_choice("fitness", self.fitness, ("held_out", "untrained"))
        for name, limit in ("learning_rate", 10), ("momentum", 1), ("target_error", np.inf):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) < limit:
                raise InputError(f"{name} must be at least 0 and under {limit}, not {value!r}")
