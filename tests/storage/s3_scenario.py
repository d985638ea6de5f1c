"""Runs on s3fs against moto's S3. `test_on_s3.py` runs this file, cut off from the network."""

import os
import time
from pathlib import Path

import boto3
import psutil
import pytest
import s3fs
from moto.server import ThreadedMotoServer

import evoray as er
from evoray.cluster.jobs.fetching import fetch
from evoray.storage import RunFolder, locks

SEARCH = ["search", "flat:loss", "--space", "space.json", "--searcher", "random", "--budget", 5]


@pytest.fixture(scope="module")
def bucket():
    assert {name for name, stats in psutil.net_if_stats().items() if stats.isup} == {"lo"}
    os.environ |= {
        "AWS_ENDPOINT_URL": "http://127.0.0.1:5000",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    ThreadedMotoServer("127.0.0.1", 5000, verbose=False).start()
    client = boto3.client("s3")
    client.create_bucket(Bucket="runs")
    return client


@pytest.fixture(autouse=True)
def project(bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("flat.py").write_text("def loss(point):\n    return 1.0\n")
    Path("space.json").write_text('{"a": {"type": "real", "low": 0, "high": 1}}')
    s3fs.S3FileSystem.clear_instance_cache()


def test_a_folder_from_the_console_takes_a_run_that_resumes(bucket, cli):
    bucket.put_object(Bucket="runs", Key="made/", Body=b"")
    assert cli(*SEARCH, "--out", "s3://runs/made").status == 0
    assert cli("resume", "s3://runs/made", "--budget", 9).status == 0
    assert er.load_run("s3://runs/made").evaluations == 9
    assert "9/9 evaluations" in cli("status", "s3://runs/made").out
    assert cli("status", "s3://runs").out.split()[:4] == ["made", "search", "finished", "9/9"]


def test_a_merged_journal_updates_an_earlier_copy_and_fences_its_old_writer(bucket, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0)
    url = "s3://runs/merged"

    def store(run, numbers):
        for number in numbers:
            run.append({"n": number})
            run.journal.flush()

    with pytest.raises(locks.TakenOver), RunFolder.open(url, "test", {}) as old:
        store(old, range(5))
        fetch(None, url, Path("copy").absolute())
        with RunFolder.open(url, "test", {}) as new:
            store(new, range(5, 70))
            while bucket.list_objects_v2(Bucket="runs", Prefix="merged/journal")["KeyCount"] > 11:
                time.sleep(0.2)
        store(old, [-1])
    fetch(None, url, Path("copy").absolute())
    assert len(list(Path("copy/journal").iterdir())) == 11
    for place in url, "copy":
        assert [meta["n"] for meta, _ in RunFolder(place).records()] == list(range(70))


@pytest.mark.parametrize(
    ("change", "url", "cause"),
    [
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}, "s3://runs/a", "Could not connect"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "s3://runs/a", "credentials"),
        ({}, "s3://mistyped/a", "bucket does not exist"),
    ],
)
def test_a_store_that_cannot_be_used_is_one_line(cli, monkeypatch, change, url, cause):
    for name, value in change.items():
        monkeypatch.setenv(name, value)
    done = cli(*SEARCH, "--out", url)
    assert done.status == 2 and done.err.count("\n") == 1 and cause in done.err
