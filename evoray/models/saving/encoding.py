"""Objects as JSON, with their arrays and bytes set aside. `decoding` is the inverse."""

import io
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy

from evoray.models.lazy import sklearn
from evoray.models.saving.allowed import NotAllowed, find_class, find_function, public_name

# Left over from fitting, and not needed to predict.
SCRATCH = {"_optimizer", "_base_loss", "_loss_function_", "_metadata_request"}
ONE_BLOCK = {np.dtype("f4")}, {np.dtype("f8")}
"""Such a frame is one part, since a part for each of a thousand genes is slow to read."""


@dataclass(frozen=True)
class NotSaved:
    """Stands for a setting that was code, such as a scoring function. Set it again to refit."""

    what: str


@dataclass
class Encoder:
    parts: list[bytes] = field(default_factory=list)

    def encode(self, value: Any) -> Any:
        """JSON's own values stay as they are; anything else becomes `{kind: content}`."""
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if kind is list:
            return [self.encode(item) for item in value]
        if kind in (tuple, set, frozenset):
            return {kind.__name__: self.encode(list(value))}
        if kind in (range, slice):
            return {kind.__name__: self.encode([value.start, value.stop, value.step])}
        if isinstance(value, dict):
            pairs = [[self.encode(key), self.encode(item)] for key, item in value.items()]
            return {"dict": pairs}
        if isinstance(value, bytes | bytearray):
            return {kind.__name__: self._set_aside(bytes(value))}
        return self._numerical(value) or self._fitted_part(value) or self._named(value)

    def _set_aside(self, content: bytes) -> int:
        self.parts.append(content)
        return len(self.parts) - 1

    def _numerical(self, value: Any) -> dict[str, Any] | None:
        if isinstance(value, np.ma.MaskedArray):
            return {"masked": self.encode([value.data, np.ma.getmaskarray(value)])}
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"objects": [list(value.shape), self.encode(value.ravel().tolist())]}
        if isinstance(value, np.ndarray | np.generic):
            file = io.BytesIO()
            np.save(file, value, allow_pickle=False)
            kind = "array" if isinstance(value, np.ndarray) else "scalar"
            return {kind: self._set_aside(file.getvalue())}
        if isinstance(value, np.dtype):
            return {"dtype": value.str}
        if scipy.sparse.issparse(value):
            rows = value.tocsr()
            content = [rows.data, rows.indices, rows.indptr, rows.shape]
            return {"sparse": self.encode([*content, scipy.sparse.isspmatrix(value), value.format])}
        if isinstance(value, pd.Index):
            return {"index": self.encode([value.to_numpy(), value.name])}
        if isinstance(value, pd.Series):
            return {"series": self.encode([value.to_numpy(), value.index, value.name])}
        if isinstance(value, pd.DataFrame) and set(value.dtypes) in ONE_BLOCK:
            return {"table": self.encode([value.to_numpy(), value.index, value.columns])}
        if isinstance(value, pd.DataFrame):
            columns = [column.to_numpy() for _, column in value.items()]
            return {"frame": self.encode([columns, value.index, value.columns])}
        if isinstance(value, np.random.RandomState):
            return {"random_state": self.encode(value.get_state())}
        return None

    def _fitted_part(self, value: Any) -> dict[str, Any] | None:
        """Compiled objects inside other libraries' estimators."""
        name = public_name(type(value))
        if name == "xgboost.core:Booster":
            return {"booster": self._set_aside(bytes(value.save_raw("ubj")))}
        if name == "sklearn.tree:Tree":
            return {"tree": self.encode([value.n_features, value.n_classes, value.__getstate__()])}
        if name in ("sklearn.neighbors:KDTree", "sklearn.neighbors:BallTree"):
            return {"rebuilt": None}
        if name == "sklearn.metrics:_PassthroughScorer":
            return {"scorer": None}
        if name == "sklearn.metrics:_Scorer":
            from sklearn.metrics import get_scorer, get_scorer_names

            known = (key for key in get_scorer_names() if repr(get_scorer(key)) == repr(value))
            if key := next(known, None):
                return {"scorer": key}
        return None

    def _named(self, value: Any) -> dict[str, Any]:
        if callable(value) and hasattr(value, "__name__"):
            if find_function(public_name(value)) is not value:
                raise NotAllowed(public_name(value))
            return {"function": public_name(value)}
        name = public_name(type(value))
        if find_class(name) is not type(value):
            raise NotAllowed(name)
        if isinstance(value, tuple):
            return {"record": [name, self.encode(list(value))]}
        settings = (
            value.get_params(deep=False) if isinstance(value, sklearn.base.BaseEstimator) else {}
        )
        state = {}
        for key, item in vars(value).items():
            try:
                state[key] = None if key in SCRATCH else self.encode(item)
            except NotAllowed as error:
                # evoray's estimators predict from fitted attributes alone.
                if not (name.startswith("evoray:") and (key in settings or key == "scorer_")):
                    raise NotAllowed(f"{error}, in {type(value).__name__}.{key}") from None
                state[key] = self.encode(NotSaved(str(error).partition(",")[0]))
        return {"object": [name, state]}
