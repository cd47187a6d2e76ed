"""A cluster that fails gives a message, and one that is back is used again."""

import os
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from streaming import cut_small, signals, stamps

import regimes
from regimes import RegimesError
from regimes.recording.stream.cluster import Cluster

distributed = pytest.importorskip("distributed")
LOCAL = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
LOCAL |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, "silence_logs": 50}
WIDE = signals(600, time=stamps(np.arange(600)))


def test_a_scheduler_that_restarts(tmp_path):
    WIDE.write_parquet(tmp_path / "data")
    with distributed.LocalCluster(processes=False, **LOCAL) as first:
        address = first.scheduler_address
        assert regimes.read(tmp_path / "data", scheduler=address).n_rows == 600
    with distributed.LocalCluster(processes=False, scheduler_port=int(address.split(":")[-1]), **LOCAL):
        assert_array_equal(regimes.read(tmp_path / "data", scheduler=address).values, WIDE["a", "b"])


def test_a_scheduler_that_is_lost_in_the_middle_of_a_task():
    with (
        distributed.LocalCluster(processes=False, **LOCAL) as cluster,
        distributed.Client(cluster, timeout=2) as client,
    ):
        fail = cluster.scheduler.client_comms[client.id].comm.close
        threading.Timer(0.5, cluster.sync, [fail]).start()
        with pytest.raises(RegimesError, match="stopped or restarted"):
            list(Cluster(client).map(time.sleep, [2]))


def test_workers_that_die():
    import dask

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(**LOCAL) as cluster,
        cluster.get_client() as client,
        pytest.raises(RegimesError, match="workers died"),
    ):
        list(Cluster(client).map(os._exit, [1]))


@pytest.mark.parametrize("order", ["time", "variable"])
def test_workers_regroup_rows_without_scratch_space(order, monkeypatch, tmp_path):
    cut_small(monkeypatch, 700)
    long = WIDE.unpivot(index="time").sort(order, maintain_order=True)
    long.write_parquet(tmp_path / "data")
    with distributed.LocalCluster(processes=False, **LOCAL) as cluster, cluster.get_client() as client:
        assert_array_equal(regimes.read(tmp_path / "data", scheduler=client).values, WIDE["a", "b"])
        runs = regimes.read(tmp_path / "data", by="variable", scheduler=client)
        assert_array_equal(np.hstack([run.values for run in runs]), WIDE["a", "b"])
        frame = pytest.importorskip("dask.dataframe").from_pandas(long.to_pandas(), npartitions=3)
        assert_array_equal(regimes.read(frame).values, WIDE["a", "b"])
