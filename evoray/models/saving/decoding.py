"""Objects from what `encoding` wrote. No constructor or method that a file names is called."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from evoray.models.saving.allowed import find_class, find_function

_REBUILT = object()


@dataclass
class Decoder:
    read_part: Callable[[int], bytes]
    renamed: dict[str, str]
    """Today's name for each class that the file's format called otherwise."""
    stand_ins: dict[str, type]

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((kind, content),) = node.items()
        if kind in ("object", "record"):
            name, state = content
            name = self.renamed.get(name, name)
            found: Any = self.stand_ins.get(name) or find_class(name)
            is_record = kind == "record"
            return (
                tuple.__new__(found, self.decode(state))
                if is_record
                else self._object(found, state)
            )
        if kind in FROM_BYTES:
            return FROM_BYTES[kind](self.read_part(content))
        return FROM_VALUES[kind](self.decode(content))

    def _object(self, found: type, state: dict[str, Any]) -> Any:
        instance: Any = object.__new__(found)
        vars(instance).update({key: self.decode(item) for key, item in state.items()})
        if vars(instance).get("_tree") is _REBUILT:
            _rebuild_neighbour_tree(instance)
        return instance


def _array(content: bytes) -> np.ndarray:
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def _booster(content: bytes) -> Any:
    from xgboost import Booster

    return Booster(model_file=bytearray(content))


def _objects(shape: list[int], items: list[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(shape)


def _sparse(data: Any, indices: Any, starts: Any, shape: Any, is_matrix: bool, layout: str) -> Any:
    kind = scipy.sparse.csr_matrix if is_matrix else scipy.sparse.csr_array
    rows = kind((data, indices, starts), shape)
    rows.check_format(full_check=True)
    return rows.tocsc() if layout == "csc" else rows.tocoo() if layout == "coo" else rows


def _frame(columns: list[np.ndarray], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)), index).set_axis(names, axis=1)


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    generator = np.random.RandomState(0)
    generator.set_state(state)
    return generator


def _tree(features: int, classes: np.ndarray, state: dict[str, Any]) -> Any:
    from sklearn.tree._tree import Tree

    # Compiled code follows these indices unchecked.
    nodes = state["nodes"]
    inner = np.flatnonzero(nodes["left_child"] != -1)
    children = np.stack([nodes["left_child"][inner], nodes["right_child"][inner]])
    split_on = nodes["feature"][inner]
    in_order = ((children > inner) & (children < len(nodes))).all()
    in_range = ((split_on >= 0) & (split_on < features)).all()
    if not (in_order and in_range and 0 < len(nodes) == state["node_count"]):
        raise ValueError("a decision tree points outside itself")
    tree = Tree(features, classes, len(classes))
    tree.__setstate__(state)
    return tree


def _rebuild_neighbour_tree(model: Any) -> None:
    from sklearn.neighbors import BallTree, KDTree

    build = KDTree if model._fit_method == "kd_tree" else BallTree
    model._tree = build(
        model._fit_X, model.leaf_size, model.effective_metric_, **model.effective_metric_params_
    )


def _scorer(name: str | None) -> Any:
    from sklearn.metrics import get_scorer
    from sklearn.metrics._scorer import _PassthroughScorer

    # The estimator's own `score`, which needs no state.
    return object.__new__(_PassthroughScorer) if name is None else get_scorer(str(name))


FROM_BYTES: dict[str, Callable[[bytes], Any]] = {
    "bytes": bytes,
    "bytearray": bytearray,
    "array": _array,
    "scalar": lambda content: _array(content)[()],
    "booster": _booster,
}
FROM_VALUES: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "dtype": np.dtype,
    "range": lambda content: range(*content),
    "slice": lambda content: slice(*content),
    "masked": lambda content: np.ma.MaskedArray(content[0], content[1]),
    "objects": lambda content: _objects(*content),
    "sparse": lambda content: _sparse(*content),
    "index": lambda content: pd.Index(content[0], name=content[1]),
    "series": lambda content: pd.Series(content[0], content[1], name=content[2]),
    "table": lambda content: pd.DataFrame(np.asfortranarray(content[0]), *content[1:], copy=False),
    "frame": lambda content: _frame(*content),
    "random_state": _random_state,
    "tree": lambda content: _tree(*content),
    "rebuilt": lambda _: _REBUILT,
    "scorer": _scorer,
    "function": find_function,
}
