"""The labelled samples of a study, dealt into folds."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from evoray.datasets.checks.related_samples import group_related
from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed, text_index
from evoray.datasets.positive_class import positive_class
from evoray.errors import InputError
from evoray.models.checks import check_groups, check_labels, check_same_order
from evoray.models.folds import as_splits, assign_folds
from evoray.storage.fingerprints import fingerprint

SMALLEST_CLASS = 3
"""One sample to test on leaves two to learn from."""


@dataclass(frozen=True)
class Design:
    """The labelled samples and their folds, which every model in a study shares."""

    classes: np.ndarray
    truth: np.ndarray
    positive: Any
    samples: list[str]
    groups: np.ndarray | None
    fold_of: np.ndarray = field(repr=False)
    seed: int

    @property
    def labels(self) -> np.ndarray:
        return self.classes[self.truth]

    @classmethod
    def of_test_set(
        cls, classes: Any, truth: pd.Series, groups: Any, positive: Any, seed: int
    ) -> Self:
        """`truth` holds the class's position by sample id."""
        ids, one_fold = list(text_index(truth.index)), np.zeros((1, len(truth)), int)
        codes = check_groups(groups, len(ids))
        return cls(np.asarray(classes), truth.to_numpy(), positive, ids, codes, one_fold, seed)

    def settings(self, X: Any) -> dict[str, Any]:
        """What a resumed study must share with the one that it continues."""
        return {
            "data": fingerprint(X),
            "labels": fingerprint(self.classes.tolist(), self.truth),
            "groups": None if self.groups is None else fingerprint(self.groups),
            "folds": int(self.fold_of.max()) + 1,
            "repeats": len(self.fold_of),
            "seed": self.seed,
        }


def design_folds(
    X: Any, y: Any, groups: Any, folds: int, repeats: int, seed: int, positive: Any = None
) -> Design:
    """Check the labels and groups, and deal the samples into folds."""
    if isinstance(X, str | PathLike) or not (hasattr(X, "shape") or hasattr(X, "__len__")):
        raise InputError("X must hold the samples: `er.datasets.read(path).X` gives a file's")
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    check_same_order(X, y, "y")
    check_same_order(X, groups, "groups")
    classes, truth = check_labels(y, count, SMALLEST_CLASS)
    groups = check_groups(groups, count)
    fold_of = assign_folds(classes[truth], groups, folds, repeats, seed)
    for train, _ in as_splits(fold_of):
        starved = classes[np.bincount(truth[train], minlength=len(classes)) < 2]
        if len(starved):
            raise InputError(
                f"a training fold is left with under 2 samples of class {listed(starved)}: "
                "use more folds or smaller groups, or leave the class out"
            )
    ids = X.index if isinstance(X, pd.DataFrame | pd.Series) else range(count)
    positive = positive_class(classes.tolist(), positive)
    return Design(classes, truth, positive, list(map(str, ids)), groups, fold_of, seed)


def keep_related_together(X: Any, design: Design, folds: int) -> tuple[Design, tuple[str, ...]]:
    """A design without groups gets those that `select` would find in a table of numbers."""
    frame = pd.DataFrame(X, copy=False) if isinstance(X, np.ndarray) and X.ndim == 2 else X
    is_table = isinstance(frame, pd.DataFrame) and all(t.kind in "fiu" for t in set(frame.dtypes))
    if design.groups is None and is_table:
        table = pd.DataFrame(frame.to_numpy(float, na_value=np.nan), design.samples, copy=False)
        data = Dataset(table, pd.Series(design.labels, table.index))
        if (
            not np.isinf(table.to_numpy()).any()
            and (data := group_related(data)).groups is not None
        ):
            settings = folds, len(design.fold_of), design.seed, design.positive
            return design_folds(X, design.labels, data.groups.to_numpy(), *settings), data.notes
    return design, ()
