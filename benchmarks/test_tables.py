"""Mixed tables, against OrdinalEncoder + CategoricalNB + GaussianNB.

The table has five columns of numbers and five of strings, and three classes.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder

from benchmarks import checks
from benchmarks.peers import FASTNB, SKLEARN
from benchmarks.workloads import SCALE
from fastnb import MixedNB

N_ROWS, BATCH_ROWS = max(1000, int(1_000_000 * SCALE)), 100_000


class Assembled:
    """What a user of scikit-learn builds for such a table."""

    def fit(self, X, y):
        self.numeric = X.select_dtypes("number").columns
        self.encoder = OrdinalEncoder()
        codes = self.encoder.fit_transform(X.drop(columns=self.numeric))
        self.categorical = CategoricalNB().fit(codes, y)
        self.gaussian = GaussianNB(var_smoothing=0).fit(X[self.numeric], y)
        return self

    def predict_joint_log_proba(self, X):
        codes = self.encoder.transform(X.drop(columns=self.numeric))
        scores = self.categorical.predict_joint_log_proba(codes)
        scores += self.gaussian.predict_joint_log_proba(X[self.numeric])
        return scores - self.categorical.class_log_prior_  # both have added it

    def predict(self, X):
        return self.gaussian.classes_[self.predict_joint_log_proba(X).argmax(axis=1)]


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


def test_fit(race, table):
    X, y = table
    calls = {FASTNB: lambda: MixedNB().fit(X, y), SKLEARN: lambda: Assembled().fit(X, y)}
    race(f"fit, pandas, {N_ROWS:,} rows", calls, check=checks.same_scores(X[:1000]), first=10)


def test_predict(race, table):
    X, y = table
    ours, theirs = MixedNB().fit(X, y), Assembled().fit(X, y)
    calls = {FASTNB: lambda: ours.predict(X), SKLEARN: lambda: theirs.predict(X)}
    race(f"predict, pandas, {N_ROWS:,} rows", calls, check=checks.same_labels(), first=10)


def test_stream(race, table):
    X, y = table
    arrow = pa.table(X)

    def stream():
        model = MixedNB()
        for start in range(0, N_ROWS, BATCH_ROWS):
            model.partial_fit(arrow.slice(start, BATCH_ROWS), y[start : start + BATCH_ROWS])
        return model

    calls = {FASTNB: stream, SKLEARN: lambda: Assembled().fit(X, y)}
    name = f"partial_fit, Arrow batches of {BATCH_ROWS:,} rows, against one fit"
    race(name, calls, check=checks.same_scores(X[:1000]))
