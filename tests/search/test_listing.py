import fsspec
import pytest

import evoray as er
from evoray.search.resume.following import Follower
from evoray.search.watching.listing import RunList
from evoray.storage.frames import FRAME
from tests.search.objectives import BOX, sphere

DAMAGES = {
    "deleted": lambda content: None,
    "overwritten": lambda content: b"not a journal" * 20,
    "cut": lambda content: content[: len(content) // 2],
    "cut between records": lambda content: content[: content.rindex(b'{"event"') - FRAME.size],
}


@pytest.fixture(params=["", "memory://"])
def run(request, tmp_path):
    er.minimize(sphere, BOX, "de", 150, 0, run_dir=(location := f"{request.param}{tmp_path}/run"))
    return location


def test_a_whole_journal_is_not_read(run, monkeypatch):
    er.minimize(sphere, BOX, "de", 200, 0, run_dir=run)
    monkeypatch.delattr(Follower, "refresh")
    listed = RunList(run).refresh()["."]
    assert (listed.state, listed.done) == ("finished", 200)


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_list_agrees_with_the_run_about_a_damaged_journal(run, damage):
    whole, (store, root) = RunList(run).refresh()["."], fsspec.url_to_fs(run)
    path = max(store.ls(f"{root}/journal", detail=False), key=store.size)
    content = DAMAGES[damage](store.cat_file(path))
    store.rm(path) if content is None else store.pipe_file(path, content)
    listed, own = RunList(run).refresh()["."], er.status(run)
    assert repr(listed) == repr(own)
    assert (listed.state, listed.done) != (whole.state, whole.done)


def test_a_bad_first_record_is_noticed(run):
    store, root = fsspec.url_to_fs(run)
    files = store.ls(f"{root}/journal", detail=False)
    first = min(path for path in files if store.size(path) > FRAME.size)
    store.pipe_file(first, bytes(20) + store.cat_file(first)[20:])
    assert repr(RunList(run).refresh()["."]) == repr(er.status(run))
