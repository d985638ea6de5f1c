"""Tunes a network, stops hopeless trainings, and loads the best one's checkpoint.

If it is interrupted, run it again: the trainings that had ended are not repeated.
"""

from pathlib import Path

import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import evoray as er

RUN = Path("runs/digits")
SPACE = {"rate": er.Real(1e-4, 0.3, log=True), "width": er.Integer(8, 64, log=True)}

images, digits = load_digits(return_X_y=True)
parts = train_test_split(images.astype("float32") / 16, digits, random_state=0)
X, X_check, y, y_check = map(torch.as_tensor, parts)


def network(point):
    hidden = torch.nn.Linear(64, point["width"])
    return torch.nn.Sequential(hidden, torch.nn.ReLU(), torch.nn.Linear(point["width"], 10))


def error_of(model):
    with torch.no_grad():
        return torch.nn.functional.cross_entropy(model(X_check), y_check).item()


def train(point, report, seed, workdir):
    torch.manual_seed(seed)
    model, best, checkpoint = network(point), float("inf"), workdir / "best.pt"
    optimizer = torch.optim.Adam(model.parameters(), point["rate"])
    try:
        for epoch in range(1, 21):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(X), y).backward()
            optimizer.step()
            if (error := error_of(model)) < best:
                best = error
                torch.save(model.state_dict(), checkpoint)
            report(epoch, error)
    except er.Stopped:
        checkpoint.unlink(missing_ok=True)  # Not worth keeping.
        raise
    return best


if __name__ == "__main__":
    result = er.minimize(train, SPACE, budget=20, seed=0, run_dir=RUN, keep="best.pt")
    print(f"{result.stopped_early} of {result.evaluations} trainings stopped early")
    model, best = network(result.best), result.history["value"].idxmin()
    model.load_state_dict(torch.load(RUN / "evaluations" / str(best) / "best.pt"))
    print(f"{result.best}: {result.value:.4f}; from its checkpoint {error_of(model):.4f}")
