import json
import time
import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.svm import SVC

from evoray.errors import StorageError
from evoray.storage import RunFolder, fingerprint, locks


@pytest.fixture(params=["disk", "objects"])
def location(request, tmp_path):
    return tmp_path / "run" if request.param == "disk" else f"memory://{uuid.uuid4()}/run"


def write(location, numbers):
    with RunFolder.open(location, "test", {"a": 1}) as run:
        for number in numbers:
            run.append({"n": number}, square=np.array([number**2]))


def read(location):
    records = list(RunFolder(location).records())
    assert all(arrays["square"] == meta["n"] ** 2 for meta, arrays in records)
    return [meta["n"] for meta, _ in records]


def test_records_and_files_last_from_one_writer_to_the_next(location):
    write(location, [1, 2])
    write(location, [3])
    RunFolder(location).write_json("tables/a.json", {"x": np.array([1.0, np.nan])})
    assert read(location) == [1, 2, 3]
    assert RunFolder(location).read_json("tables/a.json") == {"x": [1.0, None]}


def test_there_is_one_writer_at_a_time(location):
    with RunFolder.open(location, "test", {"a": 1}):
        assert RunFolder(location).in_use()
        with pytest.raises(StorageError, match="another process is writing"):
            write(location, [1])
    assert not RunFolder(location).in_use()


def test_a_lease_from_a_dead_machine_runs_out():
    url = f"memory://{uuid.uuid4()}"
    write(url, [1])
    lease = {"host": "elsewhere", "pid": 1, "id": "x", "renewed": time.time()}
    RunFolder(url).write_json(locks.NAME, lease)
    with pytest.raises(StorageError, match="try again in 30 s"):
        write(url, [2])
    RunFolder(url).write_json(locks.NAME, lease | {"renewed": time.time() - 31})
    write(url, [2])
    assert read(url) == [1, 2]


@given(st.floats(0, 1), st.sampled_from([b"", b"\0" * 64, b"\xff" * 5]))
def test_a_journal_torn_anywhere_keeps_its_whole_records(tmp_path_factory, share, debris):
    folder = tmp_path_factory.mktemp("run")
    write(folder, range(5))
    (segment,) = folder.glob("journal/*")
    content = segment.read_bytes()
    cut = int(share * len(content))
    segment.write_bytes(content[:cut] + debris)
    write(folder, [9])
    whole = cut // (len(content) // 5)
    # A record's own last bytes are zeros, which debris can restore.
    assert read(folder) in ([*range(whole), 9], [*range(whole + debris.startswith(b"\0")), 9])


@pytest.mark.parametrize("place", [0, 3, 5, 9, 14, 100])
def test_a_damaged_record_costs_only_itself_and_is_reported(tmp_path, caplog, place):
    write(tmp_path, range(3))
    (segment,) = tmp_path.glob("journal/*")
    content = bytearray(segment.read_bytes())
    content[len(content) // 3 + place] ^= 0x55
    segment.write_bytes(content)
    assert read(tmp_path) == [0, 2]
    assert "damaged record" in caplog.text


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(StorageError, match="already holds other files"):
        write(tmp_path, [1])
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    write(tmp_path / "run", [1])
    with (
        pytest.raises(StorageError, match="a run of test, not of search"),
        RunFolder.open(tmp_path / "run", "search", {}),
    ):
        pass


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(StorageError, match="upgrade evoray"):
        RunFolder(tmp_path)


def test_fingerprints_follow_content_not_layout():
    table = np.arange(6.0).reshape(2, 3)
    assert fingerprint(table, {"a": 1, "b": 2}) == fingerprint(
        np.asfortranarray(table), {"b": 2, "a": 1}
    )
    different = [
        table,
        table.reshape(3, 2),
        table + 1e-12,
        sparse.csr_array(table),
        pd.DataFrame(table),
        pd.DataFrame(table, columns=list("abc")),
        pd.Series(["a", "b"]),
        pd.Series(["ab", ""]),
        SVC(),
        SVC(C=2),
        "1",
        1,
    ]
    assert len(set(map(fingerprint, different))) == len(different)
