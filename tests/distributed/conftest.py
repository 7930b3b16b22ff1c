"""One real cluster of each engine for the whole session, on loopback."""

import os
import shutil
import sys

import pytest
from cluster_cases import DaskFrames, SparkFrames, on_dask, on_spark


@pytest.fixture(scope="session")
def dask_cluster():
    from dask.distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # it serves /health regardless
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def client(dask_cluster):
    import dask

    with dask.config.set(scheduler=dask_cluster):
        yield dask_cluster


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        give_up = pytest.fail if os.environ.get("FASTNB_REQUIRE_ENGINES") else pytest.skip
        give_up("The Spark tests need a Java runtime, and there is no `java` on the PATH")


@pytest.fixture(scope="session")
def spark(java, tmp_path_factory):
    from pyspark.sql import SparkSession

    options = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # less work
        "spark.local.dir": str(tmp_path_factory.mktemp("spark")),
        "spark.python.daemon.module": "warm_daemon",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.codegen.wholeStage": "false",  # compiling takes longer than these few rows
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "16",  # several batches a partition
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.delenv("SPARK_LOCAL_DIRS", raising=False)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", os.path.dirname(__file__), prepend=os.pathsep)
        session = SparkSession.builder.master("local[2]").config(map=options).getOrCreate()
    jvm = session.sparkContext._gateway.proc
    yield session
    session.stop()
    jvm.stdin.close()  # its signal to exit
    jvm.wait(60)


@pytest.fixture(params=[pytest.param("dask", marks=on_dask), pytest.param("spark", marks=on_spark)])
def engine(request):
    if request.param == "spark":
        return SparkFrames(request.getfixturevalue("spark"))
    request.getfixturevalue("client")
    return DaskFrames()
