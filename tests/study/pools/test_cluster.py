import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pandas as pd
import pytest

import imsetlp
from imsetlp.errors import InputError
from imsetlp.networks.fixed import write_bif
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.study.pools.local import cores
from tests.study.bench import are_gone, numbers_in, start, wait_for, write_study

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    settings = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, cwd=folder, env=settings, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path_factory):
    """The scheduler's address, and its two workers by their process ids."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        file = folder / "scheduler.json"
        stack.enter_context(dask(folder, "scheduler", "--port", 0, "--scheduler-file", file))
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = ("worker", address, "--no-nanny", "--nthreads", 1)
        workers = [stack.enter_context(dask(folder, *options)) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, 120)
        yield address, {worker.pid: worker for worker in workers}


def test_a_cluster_gives_the_same_answers_though_a_worker_is_killed(tmp_path, cluster):
    address, workers = cluster
    write_bif(network := random_network(4), tmp_path / "net.bif")
    text = """
        methods = ["exact", "mine:waits"]
        criteria = { name = "bde", prior_network = "net.bif" }
        [[data]]
        network = "net.bif"
        rows = [10, 20, 30, 40, 50]
    """
    study = write_study(tmp_path, text)
    with start("study", study, "-o", tmp_path / "spread", "--scheduler", address) as command:
        try:
            hung = wait_for(lambda: numbers_in(tmp_path / "pids") or command.poll())
            assert command.poll() is None, command.stderr.read()
            # What is still to run must not need the files.
            for name in ("net.bif", "mine.py"):
                (tmp_path / name).rename(tmp_path / f"{name}.away")
            (tmp_path / "go").touch()
            workers[numbers_in(tmp_path / "parent")[0]].kill()
            assert command.wait(120) == 0, command.stderr.read()
        finally:
            command.kill()
    assert wait_for(lambda: are_gone(hung), 10)
    for name in ("net.bif", "mine.py"):
        (tmp_path / f"{name}.away").rename(tmp_path / name)
    spread = imsetlp.read_study(tmp_path / "spread").drop(columns="seconds")
    local = imsetlp.run_study(study, tmp_path / "local", workers=1).drop(columns="seconds")
    assert local["status"].tolist() == ["optimal", "heuristic"] * 5
    pd.testing.assert_frame_equal(spread, local)

    frame = network.sample(60, seed=0)
    there = imsetlp.bootstrap(frame, resamples=8, scheduler=address)
    assert there.to_dict() == imsetlp.bootstrap(frame, resamples=8, workers=2).to_dict()


def test_a_machine_runs_no_more_tasks_than_it_has_cores(tmp_path, monkeypatch):
    from imsetlp.study.pools import cluster

    monkeypatch.setattr(cluster.tempfile, "tempdir", str(tmp_path))
    asked = []

    def wanted():
        asked.append(True)
        return len(asked) < 3

    with cluster._holding_cores(cores(), wanted):
        assert not asked
        with cluster._holding_cores(1, wanted):
            assert len(asked) == 3
    with cluster._holding_cores(1, wanted):
        assert len(asked) == 3


def test_workers_and_a_scheduler_do_not_go_together():
    with pytest.raises(InputError, match="not both"):
        imsetlp.bootstrap({"a": ["x", "y"]}, workers=2, scheduler="unused")
