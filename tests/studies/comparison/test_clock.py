import json

import numpy as np
import pytest

import evoray as er
from evoray.errors import InputError, StorageError
from tests.search.objectives import BOX, sphere

PROBLEM = er.studies.Problem(sphere, BOX, optimum=0.0)


def compare(searchers, repeats=1, **options):
    return er.compare(searchers, PROBLEM, repeats=repeats, cluster="inline", **options)


def one_at_a_time(func, lower, upper, budget, seed):
    for x in np.random.default_rng(seed).uniform(lower, upper, (budget, len(lower))):
        func(x)


def test_equal_durations_give_the_counts_that_follow_by_hand():
    searchers = {"ga": er.searchers.GA(population=10), "theirs": one_at_a_time}
    clock = {"workers": 8, "deadline": 30, "durations": [3]}
    free, ordered = (compare(searchers, asynchronous=on, **clock).runs for on in (True, False))
    # Ten rounds. A generation of ten takes two of them, and a sequential method one worker.
    assert free["evaluations"].tolist() == [80, 10]
    assert ordered["evaluations"].tolist() == [50, 10]
    assert [*free["busy"], *ordered["busy"]] == pytest.approx([1, 1 / 8, 5 / 8, 1 / 8])


def test_only_what_has_finished_by_the_deadline_counts():
    def slow_near_the_optimum(x, rng):
        return 100 if sphere(x) < 20 else 1

    result = compare(
        "random", 3, workers=50, deadline=5, durations=slow_near_the_optimum, budget=999
    )
    assert (result.runs["value"] >= 20).all()
    assert result.curves.query("time < 1")["median"].isna().all()
    assert result.curves["median"].iloc[-1] == result.runs["value"].median()
    assert result.ecdf["time"].max() == 5


def test_sizes_of_cluster_are_ranked_stored_and_reported(tmp_path):
    options = {"workers": [2, 20], "deadline": 25, "run_dir": tmp_path}
    result = compare(["cmaes"], 3, **options)
    assert result.ranks[["searcher", "workers"]].to_numpy().tolist() == [
        ["cmaes on 20", 20],
        ["cmaes on 2", 2],
    ]
    assert (result.ranks["busy"] > 0.85).all()
    assert er.studies.load_comparison(tmp_path).ranks.equals(result.ranks)
    assert compare(["cmaes"], 4, **options).runs.query("repeat < 3")["value"].tolist() == [
        *result.runs["value"]
    ]
    with pytest.raises(StorageError, match="another run"):
        compare(["cmaes"], 3, **options, asynchronous=False)
    er.reports.write_report(result, tmp_path)
    assert "on 2 and 20 simulated workers" in (tmp_path / "report.html").read_text()


def test_a_deadline_before_any_result_ranks_last_and_says_so():
    result = compare("de", workers=2, deadline=1, durations=[5])
    assert "found no usable point" in " ".join(result.notes)


def test_the_command_draws_durations_from_a_search(cli, tmp_path):
    seconds = er.minimize(sphere, BOX, "ga", 20, 0, run_dir=tmp_path).timings["seconds"]
    flags = f"--functions 1 --dim 2 --repeats 1 --searchers de --workers 4 --durations {tmp_path}"
    done = cli("compare", "bbob", *flags.split(), "--deadline", 20 * seconds.mean(), "--json")
    assert json.loads(done.out)["clock"]["durations"].startswith("drawn from 20 ")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workers": 4}, "needs `deadline=`"),
        ({"deadline": 4}, "give `workers=` too"),
        ({"workers": [], "deadline": 4}, "workers must be"),
        ({"workers": 4, "deadline": 4, "durations": [1, 0]}, "times above 0"),
        ({"workers": 4, "deadline": 4, "durations": "slow"}, "times above 0"),
        ({"workers": 4, "deadline": 4, "durations": lambda x, rng: None}, "number above 0"),
        ({"workers": 4, "deadline": 4, "durations": lambda x: 1}, "durations raised TypeError"),
        ({"workers": 1000, "deadline": 86_400}, "in the unit of"),
    ],
)
def test_mistakes_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        compare("de", **options)
