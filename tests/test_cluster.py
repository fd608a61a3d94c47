import threading
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

import helpers


def loads_and_cache():
    import sqlite3

    from helpers.encoder import _load
    from helpers.paths import cache_folder

    rows = (
        sqlite3.connect(cache_folder() / "vectors.sqlite").execute("SELECT count(*) FROM vectors").fetchone()
    )
    return _load.cache_info().misses, rows[0]


@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_gives_the_scores_of_a_local_run(sample_copy, tmp_path, monkeypatch, kill):
    local = helpers.score(sample_copy)
    monkeypatch.setenv("PORTRAYAL_CACHE", str(tmp_path / "client"))
    monkeypatch.setattr("helpers.features._recent", {})
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "env": {"PORTRAYAL_CACHE": str(tmp_path / "workers")},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        killed = []

        def kill_a_busy_worker():
            for _ in range(3000):
                if busy := [
                    address for address, worker in cluster.scheduler.workers.items() if worker.processing
                ]:
                    nanny = next(
                        nanny for nanny in cluster.workers.values() if nanny.worker_address == busy[0]
                    )
                    return killed.append(nanny.process.process._process.kill())
                time.sleep(0.01)

        if kill:
            threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        remote = helpers.score(sample_copy, scheduler=cluster.scheduler_address)
        workers = client.run(loads_and_cache).values()
    assert len(killed) == kill
    assert max(loads for loads, _ in workers) == 1
    assert max(rows for _, rows in workers) > 100
    traits = list(local.attrs["instruments"])
    assert np.allclose(remote[traits], local[traits], atol=0.02)


def test_a_scheduler_that_is_no_address_is_refused(make_corpus):
    with pytest.raises(helpers.Refusal, match="No Dask scheduler"):
        helpers.score(make_corpus("Ada sat on the cluster.", ["Ada"]), scheduler="nonsense://")
