"""The Dask cluster that tests run on."""

from contextlib import contextmanager


@contextmanager
def dask_client():
    """Two worker processes, on this machine only."""
    from dask.distributed import Client, LocalCluster

    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        yield client
