"""The calls that made the stored runs and models. Repeating one with more to do extends its run."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import evoray as er

STORED = Path(__file__).parent / "format_1"
BOX = er.Box([-5] * 3, 5)
MIXED = {
    "depth": er.Integer(1, 6),
    "kind": er.Choice(["a", "b"]),
    "rate": er.Real(1e-3, 1, log=True, when={"kind": "b"}),
    "genes": er.Subset(12, max_size=3),
}


def bowl(x):
    return float(((x - 1) ** 2).sum())


def mixed_loss(point):
    return 1 / (point["depth"] - 3) ** 2 + point.get("rate", 0.5) + float(point["genes"].sum())


def noisy_bowl(x, seed):
    return bowl(x) + np.random.default_rng(seed).normal()


def two_bowls(x):
    return bowl(x), bowl(-x)


def simulate(x, workdir):
    (workdir / "out.txt").write_text(str(x[0]))
    return bowl(x)


def their_optimizer(func, lower, upper, budget, seed):
    func(np.random.default_rng(seed).uniform(lower, upper, (budget, len(lower))))


# Each takes `budget` and `run_dir`.
SEARCHES = {
    "auto": partial(er.minimize, bowl, BOX, seed=0),
    "pso": partial(er.minimize, bowl, BOX, "pso", seed=1, start=[0.1, 0.2, 0.3]),
    "mixed": partial(er.maximize, mixed_loss, MIXED, "ga", seed=2, populations=2),
    "noisy": partial(er.minimize, noisy_bowl, BOX, "de", seed=3, noisy=True),
    "constrained": partial(er.minimize, bowl, BOX, "cmaes", seed=4, constraints=lambda x: x[0]),
    "front": partial(er.minimize, two_bowls, BOX, er.searchers.NSGA2(population=10), seed=5),
}
SIMULATION = partial(er.minimize, simulate, BOX, "random", seed=6, keep="*.txt")
COMMAND = ["search", "model.py:loss", "--space", "space.yaml", "--budget", "30", "--accept-data"]


def table(name="training"):
    return er.datasets.read(STORED / f"{name}.csv")


def sequences():
    return json.loads((STORED / "sequences.json").read_text())


def compare(run_dir, repeats):
    problems = {"bowl": (bowl, BOX), "mixed": (mixed_loss, MIXED)}
    return er.compare(["pso", "ga", their_optimizer], problems, 50, repeats, run_dir=run_dir)


def evaluate(run_dir):
    data = table()
    model = make_pipeline(FunctionTransformer(lambda X: X / 2), LogisticRegression())
    return er.evaluate(model, data.X, data.y, folds=3, repeats=2, run_dir=run_dir)


def select(run_dir, permutations):
    model = er.models.PanelClassifier(3, budget=60)
    options = {"folds": 3, "repeats": 1, "permutations": permutations, "run_dir": run_dir}
    return er.studies.study_panel(table(), model, **options)


def classify(run_dir, test=None):
    return er.studies.classify(table(), "panel,knn", test, folds=3, repeats=1, run_dir=run_dir)


def discover(run_dir):
    return er.studies.discover(table(), run_dir=run_dir)


def estimators():
    """One of every kind, quick to fit."""
    models = er.models
    network = models.ShrinkageAutoencoderClassifier(8, pretrain_steps=1, steps=4, n_networks=1)
    space = {"C": er.Real(0.1, 10, log=True), "kernel": er.Choice(["linear", "rbf"])}
    forest = RandomForestClassifier(3, random_state=0)
    methods = "svm", "knn", "naive-bayes", "xgboost", "elastic-net"
    return {
        **{f"baseline-{method}": models.BaselineClassifier(method) for method in methods},
        "baseline-random-forest": models.BaselineClassifier("random-forest"),
        "cfs": models.CFS(),
        "epnet": models.EPNetClassifier(4, 3, budget=3, restarts=1, epochs=20, n_networks=2),
        "hybrid": models.HybridSVMClassifier(6, 3, budget=20),
        "markov": models.MarkovClustering(),
        "membrane": models.MembraneClassifier(),
        "mongoose": models.MongooseNetClassifier(network, budget=3, population=3, folds=2),
        "mrmr": models.MRMR(4),
        "panel": models.PanelClassifier(3, searcher=er.searchers.PSO(population=6), budget=60),
        "parallel-xgb": models.ParallelXGBClassifier([(1, 2, 0.3, 3, 1), (0.8, 3, 0.2, 4, 1)]),
        "pipeline": make_pipeline(models.ExpressionScaler(), models.MRMR(4), forest),
        "ppca": models.PPCA(3),
        "protein-features": models.ProteinFeatures(),
        "pseaac": models.PseAAC(),
        "scaler": models.ExpressionScaler(),
        "search-cv": models.EvoSearchCV(SVC(), space, n_iter=4, cv=2, random_state=0),
        "selector": models.SearchSelector(max_features=3, budget=60),
        "shrinkage": network,
        "wiener": models.WienerFilter(),
    }


def inputs(name, part):
    if name in ("membrane", "protein-features", "pseaac"):
        return sequences()[part], table(part).y
    return table(part).X, table(part).y


def outputs(model, X):
    methods = "predict", "predict_proba", "decision_function", "transform"
    found = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    return {name: np.asarray(output).tolist() for name, output in found.items()} or {
        "labels_": model.labels_.tolist()
    }
