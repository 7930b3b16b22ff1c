"""Spark's parent of Python workers, with their imports done.

Spark replaces a worker after each task that fails or is cut short, and importing takes a new one
longer than any task here.
"""

import importlib

from pyspark.daemon import manager

if __name__ == "__main__":
    for module in (
        "pyspark.worker",
        "fastnb.core",
        "fastnb.distributed.spark_jobs",
        "scipy.sparse",
    ):
        importlib.import_module(module)
    manager()
