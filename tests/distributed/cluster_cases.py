"""Rows that are sorted by class, and the same few operations on either engine's DataFrames."""

from contextlib import contextmanager, nullcontext
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fastnb import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

# With `--dist loadgroup`, one of xdist's workers runs each group, and so starts each engine once.
on_dask, on_spark = pytest.mark.xdist_group("dask"), pytest.mark.xdist_group("spark")

MATRIX_MODELS = [MultinomialNB, ComplementNB, BernoulliNB, GaussianNB, CategoricalNB]
NUMBERS = ["a", "b", "c", "d"]
N_ROWS = 120
FEW = (0, 0, 7, 70, N_ROWS)  # where partitions start and end
HALVES = (0, 60, N_ROWS)
MANY = (0, 0, 1, 9, 9, 30, 41, 44, 90, 119, N_ROWS, N_ROWS)  # more than one task merges


def rows():
    """Each class brings codes, colours and words of its own. The first has no notes."""
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(3, size=N_ROWS))
    counts = rng.poisson(1 + y[:, None] * [0, 1, 2, 3]).astype(float)
    texts = [" ".join(f"w{n}" for n in rng.integers(5 * k, 5 * k + 12, 8)) for k in y]
    return pd.DataFrame(counts, columns=NUMBERS).assign(
        colour=[f"c{k + rng.integers(2)}" for k in y],
        body=texts,
        note=[text if k else None for k, text in zip(y, texts[::-1], strict=True)],
        label=np.array(["zebra", "ant", "moth"])[y],
        weight=rng.integers(0, 9, N_ROWS) / 4,
    )


def assert_same_model(found, expected, X):
    assert type(found) is type(expected)
    assert found.get_params() == expected.get_params()
    assert found.classes_.tolist() == expected.classes_.tolist()
    np.testing.assert_array_equal(found.class_count_, expected.class_count_)
    # Calibration works in single precision.
    tolerance = 1e-9 if expected.calibration_ is None else 1e-4
    np.testing.assert_allclose(
        found.predict_joint_log_proba(X), expected.predict_joint_log_proba(X), tolerance
    )


class DaskFrames:
    in_large_batches = nullcontext

    def cut(self, table, cuts=FEW):
        import dask.dataframe as dd

        parts = [table.iloc[start:stop] for start, stop in pairwise(cuts)]
        return dd.from_map(lambda part: part, parts, meta=table.iloc[:0])

    def unreadable(self, table):
        """Any work on it fails with an error that is not fastnb's."""
        return self.cut(table).map_partitions(lambda _: 1 / 0, meta=table.iloc[:0])

    def labels(self, scored):
        return scored.compute().tolist()

    def probabilities(self, scored):
        return scored.compute().to_numpy()


class SparkFrames:
    def __init__(self, session):
        self.session = session

    @contextmanager
    def in_large_batches(self):
        name = "spark.sql.execution.arrow.maxRecordsPerBatch"
        before = self.session.conf.get(name)
        self.session.conf.set(name, 3000)
        try:
            yield
        finally:
            self.session.conf.set(name, before)

    def cut(self, table, cuts=FEW):
        numbers = np.repeat(np.arange(len(cuts) - 1, dtype=np.int32), np.diff(cuts))
        table = pa.Table.from_pandas(table, preserve_index=False)[: cuts[-1]]
        data = self.session.createDataFrame(table.append_column("part", [numbers]))
        return data.coalesce(1).repartitionById(len(cuts) - 1, "part").drop("part")

    def unreadable(self, table):
        data = self.session.createDataFrame(table)
        return data.where("raise_error('it was read') is null")

    def labels(self, scored):
        return scored.toArrow()["prediction"].to_pylist()

    def probabilities(self, scored):
        return np.array(scored.toArrow()["probability"].to_pylist())
