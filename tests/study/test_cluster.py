"""A real Ray cluster of two nodes on loopback."""

import os
import secrets
import socket
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import nptas
from nptas.clicks.reading import shards
from nptas.study import design
from nptas.study.jobs import Job, Logs
from nptas.study.periods import Period
from nptas.workers import open_workers


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one to ~/.ray
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback only, on Linux too
        patch.setenv("PYTHONPATH", str(Path(nptas.__file__).parents[1]), prepend=os.pathsep)
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        # Even with the dashboard and usage statistics off, that process asks cloud providers'
        # metadata services where it is.
        patch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
        cluster = Cluster()
        node = {"node_ip_address": "127.0.0.1", "resources": {"TPU": 0}}
        cluster.add_node(include_dashboard=False, no_monitor=True, **node)
        cluster.add_node(**node)
        yield cluster
        cluster.shutdown()


def test_tuning_gives_the_same_trials(cluster, command, log, tmp_path):
    tune = "tune", log, "--model", "stan", "--trials", 13
    there = command(*tune, "-o", tmp_path / "there.toml", "--ray", cluster.address)
    assert there["trials"] == command(*tune, "-o", tmp_path / "here.toml")["trials"]


def test_the_study_gives_the_same_claims(cluster, command, adressa, tmp_path, monkeypatch):
    monkeypatch.setattr(design, "QUICK", replace(design.QUICK, trials=2, simulated_sessions=600))
    study = "reproduce", "adressa", adressa, "--quick", "--no-neural"
    there = command(*study, "-o", tmp_path / "there", "--ray", cluster.address)
    assert there["claims"] == command(*study, "-o", tmp_path / "here")["claims"]


def test_a_batch_gives_the_same_lists(cluster, command, log, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 500)
    nptas.NPTAS().fit(log).save(tmp_path / "model")
    batch = "recommend", tmp_path / "model", "--sessions", log, "--exclude", "a1"
    command(*batch, "-o", tmp_path / "there.parquet", "--ray", cluster.address)
    assert command(*batch, "-o", tmp_path / "here.parquet")["sessions"] == 1500
    assert pq.read_table(tmp_path / "there.parquet") == pq.read_table(tmp_path / "here.parquet")


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    def run_or_die(logs, job):
        import ray

        if job.params["neighbors"] == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), 9)
        # Hold this node's one CPU until the other has a task, or a quick node might take them all.
        node, deadline = ray.get_runtime_context().get_node_id(), time.monotonic() + 20
        (tmp_path / f"node-{node}").touch()
        while len(list(tmp_path.glob("node-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return logs.run(job).ranks.tolist()

    clicks = nptas.simulate(1500)
    logs, period = Logs({"main": clicks}), Period(0, clicks.time[3000], clicks.time[-1], "live")
    jobs = [Job(period, "stan", {"neighbors": count}) for count in range(1, 13)]
    with open_workers(logs, cluster.address) as workers:
        ranks = list(workers.map(run_or_die, jobs))
        with pytest.raises(nptas.NptasError, match=r"^there is no model 'other'"):
            next(workers.map(Logs.run, [Job(period, "other")]))
    assert (tmp_path / "died").exists()
    assert len(list(tmp_path.glob("node-*"))) == 2
    assert ranks == [logs.run(job).ranks.tolist() for job in jobs]


def test_an_address_without_a_cluster_is_refused_at_once(cluster):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(nptas.NptasError, match="cannot join"), open_workers(None, address):
            pass
