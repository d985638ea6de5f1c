import numpy as np
import pytest

from evoray.errors import StorageError
from evoray.storage import RunFolder
from evoray.storage.resumable import ResumableMap

SUMS = ResumableMap("pair", lambda n: ({}, {"n": np.array(n)}), lambda _, arrays: int(arrays["n"]))
KEYS = [(0, 0), (1, 2), (3, 4), (5, 6)]


def test_only_what_is_missing_is_computed_and_the_order_is_the_keys(tmp_path):
    asked = []

    def backwards(keys):
        asked.append(keys)
        for position in reversed(range(len(keys))):
            if len(asked) == 1 and position == 1:
                raise KeyboardInterrupt
            yield position, sum(keys[position])

    with pytest.raises(KeyboardInterrupt), RunFolder.open(tmp_path, "test", {}) as run:
        run.append({"another": 0})
        SUMS.complete(run, KEYS, backwards)
    with RunFolder.open(tmp_path, "test", {}) as run:
        assert list(SUMS.complete(run, KEYS, backwards).values()) == [0, 3, 7, 11]
        assert SUMS.complete(run, KEYS[:1], backwards) == {(0, 0): 0}
    assert asked == [KEYS, KEYS[:2], []]


def test_a_check_that_refuses_comes_before_any_work(tmp_path):
    def refuse(run, finished):
        raise StorageError(str(finished))

    with RunFolder.open(tmp_path, "test", {}) as run:
        SUMS.complete(run, KEYS[1:2], lambda keys: [(0, 3)])
        with pytest.raises(StorageError, match=r"\{\(1, 2\): 3\}"):
            SUMS.complete(run, KEYS, pytest.fail, refuse)
