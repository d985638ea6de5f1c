"""A deep residual shrinkage network on a convolutional autoencoder (Balaraman and others, 2025)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from evoray.datasets.checks.covariates import covariate_columns
from evoray.errors import InputError, check_between, check_count, import_extra
from evoray.models.base import BalancedClassifier, GapsMixin, parameters_as_fields
from evoray.models.checks import check_features, check_training, draw_seed
from evoray.models.neural.cluster_gpu import fit_on_cluster_gpu
from evoray.models.neural.signals import GeneSignal
from evoray.models.prevalence import shares

# Networks that differ only in these settings, each with its upper limit, can train in one batch.
BATCHABLE = {"learning_rate": 1.0, "weight_decay": 100.0, "dropout": 0.95, "noise": 100.0}


@parameters_as_fields
class ShrinkageAutoencoderClassifier(GapsMixin, BalancedClassifier):
    """A network of a Wiener filter, shrinkage units, self-attention, an encoder and a softmax.

    It takes raw expression values. The network first learns to reconstruct its input through a
    decoder, and is then fine-tuned on the classes, which are drawn equally often. It needs the
    `torch` extra.

    Args:
        n_genes: How many genes mRMR keeps. None keeps all.
        window: As in `WienerFilter`. A window of 1 filters nothing.
        order: As in `WienerFilter`. The convolutions see the genes in that order too.
        channels: The width of the shrinkage units.
        kernel_size: The size of their kernel, which is odd.
        blocks: The number of shrinkage units.
        pretrain_steps: The AdamW steps spent on reconstruction.
        steps: The AdamW steps spent on fine-tuning.
        batch_size: The samples in each step.
        learning_rate: AdamW's learning rate.
        weight_decay: AdamW's weight decay.
        dropout: The dropout before the softmax layer.
        noise: The standard deviation of the noise added to standardised inputs in training.
        n_networks: How many networks are trained. Their probabilities are averaged.
        scale: The scale of the values, as in `ExpressionScaler`.
        device: Where to train; "auto" takes a GPU if there is one. Prediction uses the CPU.
        random_state: The seed of the fit.
        cluster: A Ray cluster is used only for its GPU, if it has one or can start one.
    """

    n_genes: int | None = 128
    window: int = 3
    order: str = "correlation"
    channels: int = 8
    kernel_size: int = 3
    blocks: int = 1
    pretrain_steps: int = 20
    steps: int = 60
    batch_size: int = 32
    learning_rate: float = 0.01
    weight_decay: float = 0.1
    dropout: float = 0.3
    noise: float = 1.0
    n_networks: int = 5
    scale: str = "auto"
    device: str = "auto"
    random_state: Any = 0
    cluster: Any = "auto"

    def fit(self, X: Any, y: Any) -> Self:
        values, self.classes_, labels = check_training(self, X, y, smallest=1)
        if fit_on_cluster_gpu(self, self, X, y):
            return self
        device = self.check_settings()
        self.signal_, self.prevalence_ = self.make_signal(), shares(labels)
        signals = self.signal_.fit(values, labels, covariate_columns(X)).transform(values)
        seed = draw_seed(self.random_state)
        members = [self.member(signals, labels, seed + i) for i in range(self.n_networks)]
        layout = self.layout(signals.shape[1], len(self.classes_))
        self.layout_ = list(layout)
        self.weights_, self.statistics_ = training().train(
            layout, members, self.schedule(seed), device
        )
        if not np.isfinite(self.weights_).all():
            raise InputError("training diverged: lower learning_rate or weight_decay")
        return self

    def _even_proba(self, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False)
        signals = self.signal_.transform(values)[:, None].repeat(len(self.weights_), axis=1)
        # In double precision, a sample's answer does not depend on the batch it arrives in.
        weights, statistics = self.weights_.astype(float), self.statistics_.astype(float)
        layout = training().Layout(*self.layout_)
        return training().predict(layout, weights, statistics, signals, "cpu").mean(axis=0)

    def check_settings(self) -> str:
        """Raise InputError for a setting that cannot be used; return the device to train on."""
        for name in "channels", "kernel_size", "steps", "n_networks":
            check_count(name, getattr(self, name))
        check_count("blocks", self.blocks, 0)
        check_count("pretrain_steps", self.pretrain_steps, 0)
        check_count("batch_size", self.batch_size, 2)
        if self.kernel_size % 2 == 0:
            raise InputError(f"kernel_size must be odd, not {self.kernel_size}")
        for name, limit in BATCHABLE.items():
            check_between(name, getattr(self, name), 0, limit)
        return training().choose_device(self.device)

    def make_signal(self) -> GeneSignal:
        return GeneSignal(self.n_genes, self.window, self.order, self.scale)

    def layout(self, length: int, classes: int) -> Any:
        return training().Layout(length, classes, self.channels, self.kernel_size, self.blocks)

    def schedule(self, seed: int) -> Any:
        return training().Schedule(self.pretrain_steps, self.steps, self.batch_size, seed)

    def member(self, signals: np.ndarray, labels: Sequence[int] | np.ndarray, seed: int) -> Any:
        settings = {name: getattr(self, name) for name in BATCHABLE}
        return training().Member(signals, labels, seed, **settings)


def training() -> Any:
    """The training module, imported late because it needs torch."""
    return import_extra("evoray.models.neural.shrinkage_training", "torch")
