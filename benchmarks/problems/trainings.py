"""Small but real trainings. Each takes a point and a `report`, and returns its validation loss."""

from functools import cache, partial

import numpy as np
import torch
import xgboost
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

import evoray as er

ROUNDS, EPOCHS = 200, 30
BOOSTING = {
    "eta": er.Real(0.003, 1, log=True),
    "max_depth": er.Integer(1, 9),
    "min_child_weight": er.Real(0.1, 50, log=True),
    "subsample": er.Real(0.2, 1),
    "colsample_bytree": er.Real(0.2, 1),
    "lambda": er.Real(1e-3, 100, log=True),
    "alpha": er.Real(1e-3, 10, log=True),
}
NETWORK = {
    "optimizer": er.Choice(["AdamW", "SGD", "RMSprop"]),
    "rate": er.Real(1e-5, 1, log=True),
    "decay": er.Real(1e-6, 0.1, log=True),
    "width": er.Integer(8, 128, log=True),
    "layers": er.Integer(1, 3),
    "dropout": er.Real(0, 0.6),
}


TABLES = {
    "breast cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "Friedman 1": partial(datasets.make_friedman1, 1200, 10, noise=1, random_state=0),
    "Hastie": partial(datasets.make_hastie_10_2, 1500, random_state=0),
}


@cache
def halves(table):
    """Training and validation data, and the number of classes; 0 for a regression."""
    X, y = TABLES[table]()
    labels, codes = np.unique(y, return_inverse=True)
    classes = len(labels) * (len(labels) <= 10)
    y = codes if classes else scale(y).astype(np.float32)
    return train_test_split(scale(X).astype(np.float32), y, test_size=0.5, random_state=0), classes


def boost(table, point, report):
    """It returns its best round's loss, as one does with XGBoost."""
    (X, X_test, y, y_test), classes = halves(table)
    aim = "binary:logistic" if classes else "reg:squarederror"
    log = {}
    xgboost.train(
        point | {"objective": aim, "nthread": 1, "max_bin": 64},
        xgboost.DMatrix(X, y, nthread=1),
        ROUNDS,
        evals=[(xgboost.DMatrix(X_test, y_test, nthread=1), "test")],
        evals_result=log,
        verbose_eval=False,
        callbacks=[er.integrations.XGBoostCallback(report)],
    )
    return min(*log["test"].values())


def network(table, point, report):
    """A perceptron under a cosine schedule. It returns its last epoch's loss."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    parts, classes = halves(table)
    X, X_test, y, y_test = map(torch.as_tensor, parts)
    layers, width = [], X.shape[1]
    for _ in range(point["layers"]):
        layers += [torch.nn.Linear(width, width := point["width"]), torch.nn.ReLU()]
        layers += [torch.nn.Dropout(point["dropout"])]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(width, classes or 1))
    make = getattr(torch.optim, point["optimizer"])
    optimizer = make(model.parameters(), lr=point["rate"], weight_decay=point["decay"])
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    loss_of = torch.nn.CrossEntropyLoss() if classes else torch.nn.MSELoss()
    for epoch in range(1, EPOCHS + 1):
        model.train()
        for rows in torch.randperm(len(X)).split(150):
            optimizer.zero_grad()
            loss_of(model(X[rows]).squeeze(1), y[rows]).backward()
            optimizer.step()
        schedule.step()
        with torch.no_grad():
            loss = loss_of(model.eval()(X_test).squeeze(1), y_test).item()
        report(epoch, loss)
    return loss


TRAININGS = {
    "XGBoost, Friedman 1": (partial(boost, "Friedman 1"), BOOSTING),
    "XGBoost, breast cancer": (partial(boost, "breast cancer"), BOOSTING),
    "torch, Friedman 1": (partial(network, "Friedman 1"), NETWORK),
    "torch, Hastie": (partial(network, "Hastie"), NETWORK),
}
