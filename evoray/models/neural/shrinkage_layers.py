"""The shrinkage autoencoder's layers, for a whole population at once. Needs torch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

STAGES = 2  # of convolution and pooling; each halves the length


class Layout(NamedTuple):
    """An architecture. A network is one flat row of weights, and a population a matrix of them."""

    length: int
    classes: int
    channels: int
    kernel_size: int
    blocks: int

    @property
    def padded_length(self) -> int:
        return math.ceil(self.length / 2**STAGES) * 2**STAGES

    def shapes(self) -> dict[str, tuple[int, ...]]:
        c, k = self.channels, self.kernel_size
        layers: dict[str, tuple[int, ...]] = {"stem": (c, 1, k)}
        for b in range(self.blocks):
            layers |= {f"norm{b}a": (c,), f"conv{b}a": (c, c, k)}
            layers |= {f"norm{b}b": (c,), f"conv{b}b": (c, c, k)}
            layers |= {f"squeeze{b}": (c, c, 1), f"threshold{b}": (c, c, 1)}
        layers["attention"] = (3 * c, c, 1)
        for stage in range(STAGES):
            layers[f"encoder{stage}"] = (c, c, k)
            layers[f"decoder{stage}"] = (c if stage else 1, c, k)
        layers["head"] = (self.classes, c * self.padded_length // 2**STAGES)
        return layers | {f"{name}_bias": shape[:1] for name, shape in layers.items()}

    def initial_weights(self, rng: np.random.Generator) -> np.ndarray:
        parts = []
        for name, shape in self.shapes().items():
            if name.endswith("_bias") or name == "head":
                parts.append(np.zeros(shape))
            elif name.startswith("norm"):
                parts.append(np.ones(shape))
            else:
                parts.append(rng.normal(0, math.prod(shape[1:]) ** -0.5, shape))
        return np.concatenate([part.ravel() for part in parts]).astype(np.float32)

    def initial_statistics(self, members: int) -> np.ndarray:
        """Running means and variances, as (members, batch norms, 2, channels)."""
        return np.tile(
            np.array([[0], [1]], np.float32), (members, 2 * self.blocks, 1, self.channels)
        )


class Population:
    """Networks side by side as the groups of grouped convolutions, so none sees another.

    Inputs are (batch, members, length) and activations (batch, members * channels, length).
    """

    def __init__(self, layout: Layout, weights: Tensor, statistics: Tensor, training: bool) -> None:
        """`statistics` is (batch norms, 2, members * channels); training updates it in place."""
        self.layout, self.members = layout, len(weights)
        self.statistics, self.training = statistics, training
        shapes = layout.shapes()
        parts = weights.split([math.prod(shape) for shape in shapes.values()], dim=1)
        self.parts, self.shapes = dict(zip(shapes, parts, strict=True)), shapes

    def weight(self, name: str) -> Tensor:
        return self.parts[name].reshape(-1, *self.shapes[name][1:]).contiguous()

    def convolve(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self.weight(name), self.weight(f"{name}_bias")
        return F.conv1d(x, weight, bias, padding=weight.shape[-1] // 2, groups=self.members)

    def shrink(self, block: int, x: Tensor) -> Tensor:
        """A residual shrinkage unit (Zhao and others, 2020), with a threshold for each channel."""
        out = x
        for half, (mean, variance) in zip("ab", self.statistics[2 * block :], strict=False):
            scale, shift = (self.weight(f"norm{block}{half}{part}") for part in ("", "_bias"))
            out = F.batch_norm(out, mean, variance, scale, shift, self.training, momentum=0.2)
            out = self.convolve(f"conv{block}{half}", F.mish(out))
        size = out.abs()
        level = size.mean(dim=2, keepdim=True)
        share = self.convolve(f"threshold{block}", F.relu(self.convolve(f"squeeze{block}", level)))
        return x + out.sign() * F.relu(size - level * share.sigmoid())

    def attend(self, x: Tensor) -> Tensor:
        """Scaled dot-product self-attention among a sample's feature maps; linear in length."""
        batch, _, length = x.shape
        maps = self.convolve("attention", x).view(batch * self.members, 3, -1, length)
        query, key, value = maps.unbind(dim=1)
        weights = (query @ key.mT / math.sqrt(length)).softmax(dim=-1)
        return x + (weights @ value).view_as(x)

    def encode(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The code, and the positions that each pooling kept."""
        x = self.convolve("stem", F.pad(x, (0, self.layout.padded_length - self.layout.length)))
        for block in range(self.layout.blocks):
            x = self.shrink(block, x)
        x, kept = self.attend(x), []
        for stage in range(STAGES):
            x, positions = F.max_pool1d(self.convolve(f"encoder{stage}", x), 2, return_indices=True)
            x = F.mish(x)
            kept.append(positions)
        return x, kept

    def decode(self, code: Tensor, kept: Sequence[Tensor]) -> Tensor:
        # At stride 1 a deconvolution is a convolution with its kernel flipped.
        for stage in reversed(range(STAGES)):
            code = self.convolve(f"decoder{stage}", F.max_unpool1d(code, kept[stage], 2))
            code = F.mish(code) if stage else code
        return code[:, :, : self.layout.length]

    def classify(self, code: Tensor) -> Tensor:
        """Logits, as (members, batch, classes)."""
        features = code.view(len(code), self.members, -1).transpose(0, 1)
        head = self.weight("head").view(self.members, self.layout.classes, -1)
        # Scaling by width keeps one learning rate right for any number of genes.
        gain = 4 / math.sqrt(features.shape[-1])
        return torch.baddbmm(self.parts["head_bias"][:, None], features, head.mT, alpha=gain)
