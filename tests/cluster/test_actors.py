import os
import signal
from functools import partial

import numpy as np
import pytest

from evoray.cluster.actors import ActorGroup
from evoray.errors import ClusterError, InputError
from tests.cluster.actor_members import Tally, actors_end


def test_inline_members_keep_their_own_state():
    with ActorGroup([partial(Tally, 1), partial(Tally, 10)], "inline") as group:
        group.update("add", 2)
        assert group.update("add", 3) == [6, 15]
        assert group.call("pid") == [os.getpid()] * 2


def test_auto_keeps_short_work_inline():
    with ActorGroup([partial(Tally, 0)], "auto", seconds=2) as group:
        assert not group.on_ray


def test_a_wrong_cluster_is_refused():
    with pytest.raises(InputError, match="cluster must be"):
        ActorGroup([partial(Tally, 0)], "everywhere")


def test_killed_actors_get_their_state_back_and_all_are_released(local_ray, tmp_path):
    with ActorGroup([partial(Tally, start) for start in (1, 10, 100)], "local") as group:
        group.update("add", np.arange(50_000))
        pids = group.call("pid")
        assert len({os.getpid(), *pids}) == 4

        os.kill(pids[1], signal.SIGKILL)
        assert [total[7] for total in group.update("add", 1)] == [9, 18, 108]
        replaced = [old != new for old, new in zip(pids, group.call("pid"), strict=True)]
        assert replaced == [False, True, False]

        totals = group.update("add_and_die_once", 5, tmp_path / "died")
        assert (tmp_path / "died").exists()
        assert [total[7] for total in totals] == [14, 23, 113]
    assert actors_end()


def test_a_members_own_error_arrives_as_it_is(local_ray):
    with pytest.raises(TypeError), ActorGroup([partial(Tally, 1)], "local") as group:
        group.update("add", "text")


def test_a_member_that_always_dies_is_an_error(local_ray, monkeypatch):
    monkeypatch.setattr("evoray.cluster.remote_members.MAX_DEATHS", 2)
    with (
        pytest.raises(ClusterError, match="actor 0 died 2 times"),
        ActorGroup([partial(Tally, 1)], "local") as group,
    ):
        group.call("die")
