"""Training many shrinkage autoencoders in one batch, on a GPU or a CPU. Needs torch."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from evoray.errors import InputError
from evoray.models.neural.shrinkage_layers import Layout, Population

PREDICTION_VALUES = 2**22  # activations held at once


class Member(NamedTuple):
    """One network: its samples, and the settings that may differ within a batch."""

    values: np.ndarray
    labels: np.ndarray
    seed: int
    learning_rate: float
    weight_decay: float
    dropout: float
    noise: float


class Schedule(NamedTuple):
    """What the members of a batch share. `seed` draws the noise, which is common to them."""

    pretrain_steps: int
    steps: int
    batch_size: int
    seed: int


def choose_device(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if not isinstance(device, str) or device.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f'device must be "auto", "cpu", "cuda" or "cuda:N", not {device!r}')
    if device != "cpu" and not torch.cuda.is_available():
        raise InputError(f"device is {device!r}, but torch finds no GPU on this machine")
    return device


@contextmanager
def _repeatable() -> Iterator[None]:
    """One thread and deterministic kernels, since sums depend on both."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.backends.cudnn.flags(enabled=True, deterministic=True), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


class Adam:
    """AdamW on a matrix with a learning rate for each row, which torch's own cannot have."""

    def __init__(self, weights: Tensor, rates: Tensor, decays: Tensor) -> None:
        self.weights, self.rates, self.decays, self.steps = weights, rates, decays, 0
        self.mean, self.square = torch.zeros_like(weights), torch.zeros_like(weights)

    def step(self, loss: Tensor, share: float = 1.0) -> None:
        """Descend `loss` at `share` of the rates."""
        (gradient,) = torch.autograd.grad(loss, self.weights)
        self.steps += 1
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient * gradient, 0.001)
        spread = (self.square / (1 - 0.999**self.steps)).sqrt_().add_(1e-8)
        weights = self.weights.detach()
        change = (self.mean / (1 - 0.9**self.steps)).div_(spread).addcmul_(weights, self.decays)
        weights.addcmul_(change, self.rates, value=-share)


def train(
    layout: Layout, members: Sequence[Member], schedule: Schedule, device: str
) -> tuple[np.ndarray, np.ndarray]:
    """Pretrain on reconstruction, then fine-tune on the classes. Returns weights and statistics.

    A member's result does not depend on which others share its batch, rounding aside.
    """

    def tensor(values: Any, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(np.asarray(values), dtype=dtype, device=device)

    rngs = [np.random.default_rng(member.seed) for member in members]
    weights = tensor([layout.initial_weights(rng) for rng in rngs]).requires_grad_()
    statistics = tensor(_by_layer(layout.initial_statistics(len(members))))
    values = tensor(np.concatenate([member.values for member in members]))
    labels = tensor(np.concatenate([member.labels for member in members]), torch.int64)
    rates, decays, dropout, noise = tensor([member[3:] for member in members]).T[:, :, None]
    batches = iter(tensor(_draw_batches(members, rngs, schedule), torch.int64))
    generator = torch.Generator(device).manual_seed(schedule.seed)

    def draw(sampler: Any, *shape: int) -> Tensor:
        return sampler((schedule.batch_size, 1, *shape), generator=generator, device=device)

    with _repeatable():
        for pretraining, steps in (True, schedule.pretrain_steps), (False, schedule.steps):
            optimizer = Adam(weights, rates, decays)
            for step in range(steps):
                rows = next(batches)
                clean = values[rows]
                networks = Population(layout, weights, statistics, training=True)
                code, kept = networks.encode(clean + noise * draw(torch.randn, layout.length))
                if pretraining:
                    loss = F.mse_loss(networks.decode(code, kept), clean)
                else:
                    code = code.view(len(code), len(members), -1)
                    code = code * ((draw(torch.rand, code.shape[2]) >= dropout) / (1 - dropout))
                    logits = networks.classify(code).flatten(0, 1)
                    loss = F.cross_entropy(logits, labels[rows].T.flatten(), label_smoothing=0.05)
                optimizer.step(loss * len(members), share=min(1, 2 * (1 - step / steps)))
    by_member = statistics.view(-1, 2, len(members), layout.channels).permute(2, 0, 1, 3)
    return weights.detach().cpu().numpy(), by_member.contiguous().cpu().numpy()


def predict(
    layout: Layout, weights: np.ndarray, statistics: np.ndarray, values: np.ndarray, device: str
) -> np.ndarray:
    """Probabilities (members, samples, classes) for values of shape (samples, members, length)."""
    own = torch.tensor(weights, device=device), torch.tensor(_by_layer(statistics), device=device)
    networks = Population(layout, *own, training=False)
    step = math.ceil(PREDICTION_VALUES / (len(weights) * layout.channels * layout.length))
    logits = []
    with _repeatable():
        for start in range(0, len(values), step):
            x = torch.tensor(values[start : start + step], dtype=own[0].dtype, device=device)
            logits.append(networks.classify(networks.encode(x.contiguous())[0]))
        return torch.cat(logits, dim=1).double().softmax(dim=2).cpu().numpy()


def _by_layer(statistics: np.ndarray) -> np.ndarray:
    members, layers, _, channels = statistics.shape
    return statistics.transpose(1, 2, 0, 3).copy().reshape(layers, 2, members * channels)


def _draw_batches(
    members: Sequence[Member], rngs: Sequence[np.random.Generator], schedule: Schedule
) -> np.ndarray:
    """Rows of the members' stacked samples, as (steps, batch, members); classes equally often."""
    shape = schedule.pretrain_steps + schedule.steps, schedule.batch_size
    rows, start = [], 0
    for member, rng in zip(members, rngs, strict=True):
        chance = 1 / np.bincount(member.labels)[member.labels]
        rows.append(start + rng.choice(len(chance), shape, p=chance / chance.sum()))
        start += len(chance)
    return np.stack(rows, axis=2)
