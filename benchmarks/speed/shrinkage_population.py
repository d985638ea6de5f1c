"""Shrinkage networks trained as one batch beside one at a time: on a GPU, if there is one."""

import numpy as np
import torch

from benchmarks.common import best_time, publish
from evoray.models import ShrinkageAutoencoderClassifier
from evoray.models.neural.shrinkage_training import choose_device, predict, train

ONE_BY_ONE = 4  # networks timed singly; the rest cost the same


def measure(device, count, genes):
    y = np.arange(50) % 2
    X = np.random.default_rng(0).normal(size=(50, genes)) + 0.3 * y[:, None]
    network = ShrinkageAutoencoderClassifier(pretrain_steps=10, steps=40)
    layout, schedule = network.layout(genes, 2), network.schedule(0)
    rates = np.geomspace(0.002, 0.04, count)
    members = [network.set_params(learning_rate=rate).member(X, y, 0) for rate in rates]

    def chances(members, schedule=schedule):
        state = train(layout, members, schedule, device)
        return predict(layout, *state, X[:, None].repeat(len(members), axis=1), device)

    for warm_up in members, members[:1]:
        chances(warm_up, schedule._replace(pretrain_steps=1, steps=1))
    together, singly = [], []
    batched = best_time(lambda: together.extend(chances(members)), 1)
    looped = best_time(lambda: [singly.extend(chances([m])) for m in members[:ONE_BY_ONE]], 1)
    difference = np.abs(np.array(together[:ONE_BY_ONE]) - singly).mean()
    assert difference < 0.02, difference
    return {
        "Device": "one CPU core" if device == "cpu" else torch.cuda.get_device_name(),
        "Networks x genes": f"{count} x {genes:,}",
        "A network, batched": f"{batched / count * 1000:.1f} ms",
        "A network, alone": f"{looped / ONE_BY_ONE * 1000:.1f} ms",
        "Times faster": f"{looped / ONE_BY_ONE / (batched / count):.1f}",
        "Mean difference in probability": f"{difference:.0e}",
    }


if __name__ == "__main__":
    device = choose_device("auto")
    method = "50 samples, 10 steps of pretraining and 40 of fine-tuning, then prediction."
    if device == "cpu":
        method += " **This run had no GPU, so the GPU figure is not measured.**"
    shapes = [(6, 128)] if device == "cpu" else [(100, 128), (400, 128), (100, 2000)]
    publish("A population of shrinkage networks", method, [measure(device, *s) for s in shapes])
