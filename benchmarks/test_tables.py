"""Mixed tables, against the quickest encoder + CategoricalNB + GaussianNB.

The table has five columns of numbers and five of strings, and three classes.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks import checks
from benchmarks.assembled import ENCODERS, Assembled, quickest
from benchmarks.peers import FASTNB, SKLEARN
from benchmarks.workloads import SCALE
from fastnb import MixedNB

N_ROWS, BATCH_ROWS = max(1000, int(1_000_000 * SCALE)), 100_000


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, N_ROWS)
    columns = {f"real {j}": random.normal(0.3 * y, 10**j) for j in range(3)}
    columns |= {f"whole {mean}": random.poisson(mean + y) for mean in (5, 40)}
    for k in (3, 8, 20, 50, 200):
        codes = np.minimum(random.integers(0, k, N_ROWS) + y * random.integers(0, 2, N_ROWS), k - 1)
        columns[f"one of {k}"] = np.array([f"value {code}" for code in range(k)])[codes]
    return pd.DataFrame(columns), y


@pytest.fixture(scope="module")
def encoder(table):
    """The quickest to fit with."""
    return quickest(lambda encoder: Assembled(encoder).fit(*table))


def test_fit(race, table, encoder):
    X, y = table
    calls = {
        FASTNB: lambda: MixedNB(textbook=True).fit(X, y),
        SKLEARN: lambda: Assembled(encoder).fit(X, y),
    }
    name = f"fit, pandas, {N_ROWS:,} rows; peer with {encoder}"
    race(name, calls, check=checks.same_scores(X[:1000]), floor=10)


def test_predict(race, table):
    X, y = table
    ours, peers = (
        MixedNB(textbook=True).fit(X, y),
        {name: Assembled(name).fit(X, y) for name in ENCODERS},
    )
    for peer in peers.values():
        checks.same_scores(X[-1000:])(ours, peer)
    encoder = quickest(lambda encoder: peers[encoder].predict(X))
    calls = {FASTNB: lambda: ours.predict(X), SKLEARN: lambda: peers[encoder].predict(X)}
    name = f"predict, pandas, {N_ROWS:,} rows; peer with {encoder}"
    race(name, calls, check=checks.same_labels(), floor=10)


def test_stream(race, table, encoder):
    X, y = table
    arrow = pa.table(X)

    def stream():
        model = MixedNB(textbook=True)
        for start in range(0, N_ROWS, BATCH_ROWS):
            model.partial_fit(arrow.slice(start, BATCH_ROWS), y[start : start + BATCH_ROWS])
        return model

    calls = {FASTNB: stream, SKLEARN: lambda: Assembled(encoder).fit(X, y)}
    name = f"partial_fit, Arrow batches of {BATCH_ROWS:,} rows, against one fit with {encoder}"
    race(name, calls, check=checks.same_scores(X[:1000]))
