"""Scoring settings of the shrinkage autoencoder on held-out folds."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from evoray.cluster import limit_threads
from evoray.models.folds import as_splits
from evoray.models.neural.shrinkage import BATCHABLE, ShrinkageAutoencoderClassifier, training

BATCH_VALUES = 2**25  # activations in one layer of a batch; about 4 GB in all


@dataclass
class HeldOutLoss:
    """The objective. Genes are picked, ordered and filtered inside each training fold."""

    network: ShrinkageAutoencoderClassifier
    values: np.ndarray
    labels: np.ndarray
    fold_of: np.ndarray
    fitness: str
    tuned: set[str]
    covariates: Any = ()

    def __post_init__(self) -> None:
        self.network, self.splits = clone(self.network), as_splits(self.fold_of)
        self.signals: np.ndarray | None = None
        if not self.tuned & set(self.network.make_signal().get_params()):
            # All candidates see the same input, so workers need only that.
            self.signals, self.values = self._signals(self.network), self.values[:0]

    def of_one(self, settings: dict) -> float:
        return float(self.of_batch([settings])[0])

    def of_batch(self, batch: list[dict]) -> np.ndarray:
        """Candidates of one architecture and schedule train together."""
        alike = defaultdict(list)
        for index, settings in enumerate(batch):
            alike[repr({k: v for k, v in settings.items() if k not in BATCHABLE})].append(index)
        losses = np.empty(len(batch))
        for indices in alike.values():
            networks = [clone(self.network).set_params(**batch[index]) for index in indices]
            for network in networks:
                network.check_settings()
            first = networks[0]
            signals = self._signals(first) if self.signals is None else self.signals
            step = max(BATCH_VALUES // (first.batch_size * first.channels * signals[0].size), 1)
            parts = [networks[start : start + step] for start in range(0, len(networks), step)]
            losses[indices] = np.concatenate([self._losses(part, signals) for part in parts])
        return losses

    def _signals(self, network: ShrinkageAutoencoderClassifier) -> np.ndarray:
        """Every sample as each fold's network sees it: (samples, folds, length)."""
        with limit_threads(1):
            fitted = [
                network.make_signal().fit(self.values[seen], self.labels[seen], self.covariates)
                for seen, _ in self.splits
            ]
            signals = [signal.transform(self.values) for signal in fitted]
        # A fold may have fewer genes that vary.
        length = max(signal.shape[1] for signal in signals)
        return np.stack([np.pad(s, ((0, 0), (0, length - s.shape[1]))) for s in signals], axis=1)

    def _losses(
        self, networks: list[ShrinkageAutoencoderClassifier], signals: np.ndarray
    ) -> np.ndarray:
        first, labels, sizes = networks[0], self.labels, np.bincount(self.labels)
        layout, seed = first.layout(signals.shape[2], len(sizes)), first.random_state
        members = [
            network.member(signals[seen, fold], labels[seen], seed + fold)
            for network in networks
            for fold, (seen, _) in enumerate(self.splits)
        ]
        state = training().train(layout, members, first.schedule(seed), first.device)
        inputs = np.tile(signals.astype(np.float32), (1, len(networks), 1))
        chances = training().predict(layout, *state, inputs, first.device)
        samples = np.arange(len(labels))
        held_out = chances.reshape(len(networks), -1, *chances.shape[1:])[:, self.fold_of, samples]
        if self.fitness == "error_rate":
            losses = held_out.argmax(axis=2) != labels
        else:
            losses = -np.log(np.maximum(held_out[:, samples, labels], 1e-6))
        diverged = np.isnan(held_out).any(axis=(1, 2))
        return np.where(diverged, np.nan, losses @ (1 / (len(sizes) * sizes[labels])))
