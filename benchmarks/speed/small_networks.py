"""A population of small networks beside scikit-learn's, one at a time."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from benchmarks.common import best_time, publish
from evoray.models.neural.perceptrons import Perceptrons

EPOCHS, RATE, MOMENTUM = 200, 0.3, 0.9


class PresetMLP(MLPRegressor):
    """Starts from the (weights, biases) in `layers` instead of random ones."""

    def _init_coef(self, fan_in, fan_out, dtype):
        return tuple(part.astype(dtype) for part in self.layers.pop(0))


def scikit_learn_twins(networks, epochs, rate, momentum):
    """For each network, an unfitted MLPRegressor that will take the same steps."""
    bounds, twins = np.cumsum(networks.sizes)[:-1], []
    layers = np.split(networks.hidden.copy(), bounds), np.split(networks.output.copy(), bounds)
    for hidden, output, bias in zip(*layers, networks.bias.copy(), strict=True):
        twin = PresetMLP(
            hidden_layer_sizes=len(hidden),
            activation="logistic",
            solver="sgd",
            alpha=0,
            batch_size="auto",
            learning_rate_init=rate,
            momentum=momentum,
            nesterovs_momentum=False,
            max_iter=epochs,
            n_iter_no_change=epochs,
            shuffle=False,
        )
        twin.layers = [(hidden[:, :-1].T, hidden[:, -1]), (output, bias)]
        twins.append(twin)
    return twins


def measure(samples, inputs, outputs):
    rng = np.random.default_rng(0)
    X = rng.normal(0, 0.3, (samples, inputs)).astype(np.float32)
    targets = np.where(X[:, :outputs] > 0, 0.75, 0.25).astype(np.float32)
    sizes, weights = np.tile(np.arange(1, 21), 5), np.full((100, samples), 1 / samples)

    def untrained():
        return Perceptrons.random(sizes, range(100), inputs, outputs)

    def ours():
        networks = untrained()
        networks.train(X, targets, weights, epochs=EPOCHS, rates=RATE, momentum=MOMENTUM)
        return networks

    twins = scikit_learn_twins(untrained(), EPOCHS, RATE, MOMENTUM)
    peer = best_time(
        lambda: [t.set_params(batch_size=samples).fit(X, targets.squeeze()) for t in twins], 1
    )
    expected = np.array([twin.predict(X).T.reshape(outputs, -1) for twin in twins])
    difference = np.abs(ours().predict(X) - expected).max()
    assert difference < 1e-3, difference
    seconds = best_time(ours)
    return {
        "Samples x inputs, outputs": f"{samples} x {inputs}, {outputs}",
        "evoray": f"{seconds * 1000:.0f} ms",
        "scikit-learn": f"{peer * 1000:,.0f} ms",
        "Times faster": f"{peer / seconds:.0f}",
        "Largest difference in output": f"{difference:.0e}",
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        rows = [measure(38, 30, 1), measure(72, 30, 1), measure(720, 30, 6)]
    publish(
        "Small networks",
        f"100 sigmoid networks of 1 to 20 hidden units, {EPOCHS} full-batch epochs from the same "
        "starting weights, in single precision on one core: the population inside "
        "`EPNetClassifier` beside `MLPRegressor` in a loop.",
        rows,
    )
