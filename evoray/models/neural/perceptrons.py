"""A population of one-hidden-layer networks, trained together by back-propagation."""

from typing import NamedTuple, Self

import numpy as np

from evoray.compiled import kernel
from evoray.models.neural.tanh import tanh


class Perceptrons(NamedTuple):
    """Networks of any widths, packed so that one matrix product feeds all their hidden units.

    Each has a sigmoid hidden layer and linear outputs. Hidden units are rows, network after
    network, so narrow networks cost no padding.
    """

    sizes: np.ndarray
    hidden: np.ndarray  # (units, inputs + 1); the last column is the bias
    output: np.ndarray  # (units, outputs)
    bias: np.ndarray  # (networks, outputs)

    @classmethod
    def random(cls, sizes: np.ndarray, seeds: list, inputs: int, outputs: int) -> Self:
        """Small uniform weights. A network's weights depend on its own seed and size alone."""
        draws = [
            np.random.default_rng(seed).random((size, inputs + 1 + outputs), np.float32) - 0.5
            for size, seed in zip(sizes, seeds, strict=True)
        ]
        hidden, output = np.split(np.concatenate(draws), [inputs + 1], axis=1)
        output = output / np.repeat(sizes, sizes)[:, None] ** 0.5
        bias = 0.5 - 0.5 * np.add.reduceat(output, np.cumsum(sizes) - sizes)  # outputs start at 0.5
        parts = hidden / (inputs + 1) ** 0.5, output, bias
        return cls(np.array(sizes, np.int64), *(np.array(p, np.float32, order="C") for p in parts))

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The outputs, as (networks, outputs, samples)."""
        units = 0.5 + 0.5 * np.tanh(0.5 * (self.hidden[:, :-1] @ X.T + self.hidden[:, -1:]))
        bounds = np.cumsum(self.sizes)[:-1]
        pairs = zip(np.split(self.output, bounds), np.split(units, bounds), strict=True)
        return np.array([output.T @ own for output, own in pairs]) + self.bias[:, :, None]

    def train(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        *,
        epochs: int,
        rates: np.ndarray | float,
        momentum: float,
        target_error: float = 0.0,
    ) -> None:
        """Full-batch gradient descent, in place, on half the weighted sum of squared errors.

        `weights` is (networks, samples): zeros hold samples out, so folds train side by side. A
        network stops once its weighted sum of squares is under `target_error`.
        """
        # sigmoid(a) = (1 + tanh(a / 2)) / 2.
        inputs = np.column_stack([X, np.ones(len(X))]).astype(np.float32, order="C")
        halved = np.ascontiguousarray(inputs.T) / 2
        targets = np.array(targets.T, np.float32, order="C")
        weights = np.array(weights, np.float32, order="C")
        rates = np.full(len(self.sizes), rates, np.float32)  # zeroed as networks stop
        units = np.empty((len(self.hidden), len(X)), np.float32)
        gradient = np.empty_like(self.hidden)
        velocity = tuple(np.zeros_like(part) for part in self[1:])
        decay, goal = np.float32(momentum), np.float32(target_error)
        layers = self.sizes, self.output, self.bias
        with np.errstate(over="ignore", invalid="ignore"):  # callers check for divergence
            for _ in range(epochs):
                np.matmul(self.hidden, halved, out=units)
                _backward(*layers, *velocity, units, targets, weights, rates, decay, goal)
                if not rates.any():
                    break
                np.matmul(units, inputs, out=gradient)
                np.multiply(velocity[0], decay, out=velocity[0])
                np.subtract(velocity[0], gradient, out=velocity[0])
                np.add(self.hidden, velocity[0], out=self.hidden)


@kernel(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _backward(
    sizes: np.ndarray,
    output: np.ndarray,
    bias: np.ndarray,
    hidden_velocity: np.ndarray,
    output_velocity: np.ndarray,
    bias_velocity: np.ndarray,
    units: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    rates: np.ndarray,
    momentum: np.float32,
    goal: np.float32,
) -> None:
    """Step the output layers, and turn `units` from halved inputs into rate-scaled deltas."""
    outputs, n = targets.shape
    half, one = np.float32(0.5), np.float32(1)
    errors, back = np.empty((outputs, n), np.float32), np.zeros(n, np.float32)
    stop = 0
    for net in range(len(sizes)):
        start, stop = stop, stop + sizes[net]
        for unit in range(start, stop):
            for i in range(n):
                units[unit, i] = tanh(units[unit, i])
        squares = np.float32(0)
        for k in range(outputs):
            for i in range(n):
                errors[k, i] = bias[net, k] - targets[k, i]
            for unit in range(start, stop):
                weight = half * output[unit, k]
                for i in range(n):
                    errors[k, i] += weight * (one + units[unit, i])
            for i in range(n):
                squares += weights[net, i] * errors[k, i] * errors[k, i]
                errors[k, i] *= weights[net, i] * rates[net]
        if squares < goal:
            rates[net] = 0
            units[start:stop] = 0
            hidden_velocity[start:stop] = 0
            continue
        for k in range(outputs):
            total = np.float32(0)
            for i in range(n):
                total += errors[k, i]
            bias_velocity[net, k] = momentum * bias_velocity[net, k] - total
            bias[net, k] += bias_velocity[net, k]
        for unit in range(start, stop):
            for k in range(outputs):
                weight, total = half * half * output[unit, k], np.float32(0)
                for i in range(n):
                    total += errors[k, i] * (one + units[unit, i])
                    back[i] += weight * errors[k, i]
                output_velocity[unit, k] = momentum * output_velocity[unit, k] - half * total
                output[unit, k] += output_velocity[unit, k]
            for i in range(n):
                units[unit, i] = back[i] * (one - units[unit, i] * units[unit, i])
                back[i] = 0
