import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import evoray as er
from evoray.errors import StorageError
from evoray.search.history import History
from evoray.search.outcomes import STOPPED, Outcomes
from evoray.search.resume import records
from evoray.search.resume.summary import JournalSummary
from evoray.storage.folder import RunFolder
from tests.released import recipes
from tests.search.objectives import BOX, sphere


def test_constraints_metrics_steps_and_a_stopped_status_keep_their_names(tmp_path):
    first = Outcomes(0, np.array([[1.0], [np.nan]]), violation=np.array([0.5, 0]))
    first.keys, first.numbers = ("declared:a:b", "metric:values"), np.array([[0.5, 7], [-1, 8]])
    first.statuses, first.steps = {1: STOPPED}, {1: [(1, 0.9), (2, 0.8)]}
    with RunFolder.open(tmp_path, "search", {}) as run:
        records.write_outcomes(run.journal, first, np.zeros((2, 4)))
        records.write_outcomes(run.journal, Outcomes(2, np.array([[3.0]])), np.ones((1, 4)))
    history = History(BOX, maximize=False, constrained=True)
    JournalSummary.of(RunFolder(tmp_path).journal, 4).adopt(history, 1)
    result = er.Result(history, "", 0, "budget")
    table = result.history.fillna(-9)
    assert table["constraint_a:b"].tolist() == [0.5, -1, -9]
    assert table["metric_values"].tolist() == [7, 8, -9]
    assert table["status"].tolist() == ["ok", "stopped", "ok"]
    assert (history.steps, result.failures, result.value) == (first.steps, 0, 3)


def test_the_journal_reads_as_the_manual_says(tmp_path):
    result = er.minimize(sphere, BOX, "ga", 3, 0, run_dir=tmp_path)
    header, body = [record for record in RunFolder(tmp_path).journal.read() if record[1]][2]
    fields = json.loads(header)["fields"]
    [row] = np.frombuffer(body, [(name, "<f8", (width,)) for name, width in fields.items()])
    assert [*row["id"], *row["status"], *row["values"]] == [2, 0, result.values[2]]
    assert 10 * row["point"] - 5 == pytest.approx(result.points[2])


def format_of(run):
    return json.loads((run / "run.json").read_text())["format"]


def test_format_1_is_migrated_by_a_resume_and_by_nothing_else(tmp_path, caplog):
    run = Path(shutil.copytree(recipes.STORED / "runs/constrained", tmp_path / "run"))
    search, segment = recipes.SEARCHES["constrained"], (run / "journal/00000001.bin").read_bytes()
    assert er.replay(run).evaluations == 60
    with pytest.raises(StorageError, match="already holds"):
        search(budget=10, run_dir=run)
    assert format_of(run) == 1
    longer = search(budget=150, run_dir=run)
    assert (format_of(run), caplog.text) == (2, "")
    assert (run / "journal/00000001.bin").read_bytes() == segment
    assert np.array_equal(longer.values, search(budget=150).values, equal_nan=True)
    assert np.array_equal(er.replay(run).values, longer.values, equal_nan=True)


@pytest.mark.parametrize("populations", [1, 3])
@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize(
    "ending", [{}, {"stop_at": 0.5}, {"max_time": 0.02}], ids=["budget", "stop_at", "max_time"]
)
def test_an_ordered_search_replays_however_it_ended(tmp_path, ending, noisy, populations):
    search = partial(er.minimize, sphere, BOX, "de", 20_000 if ending else 200, 0)
    result = search(noisy=noisy, populations=populations, run_dir=tmp_path, **ending)
    replayed = er.replay(tmp_path)
    assert replayed.history.equals(result.history)
    assert (replayed.value, replayed.stopped) == (result.value, result.stopped)
