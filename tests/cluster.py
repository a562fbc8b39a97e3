"""The Dask cluster and the Spark session that tests run on."""

import os
import sys
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def dask_client():
    """Two worker processes, on this machine only."""
    from dask.distributed import Client, LocalCluster

    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        yield client


@contextmanager
def spark_session():
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    with (
        patch.dict(os.environ, PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1"),
        SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark,
    ):
        yield spark
