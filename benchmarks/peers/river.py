"""river, which takes a dict a row. Rows are converted outside the timing."""

from itertools import pairwise

import numpy as np
import pytest

naive_bayes = pytest.importorskip("river.naive_bayes")

NAME = "river"


def sparse_rows(X):
    return [
        dict(zip(X.indices[start:stop].tolist(), X.data[start:stop].tolist(), strict=True))
        for start, stop in pairwise(X.indptr)
    ]


def dense_rows(X):
    return [dict(enumerate(row)) for row in X.tolist()]


class Model:
    def __init__(self, name):
        self.model = getattr(naive_bayes, name)()

    def partial_fit(self, rows, y):
        for row, label in zip(rows, y.tolist(), strict=True):
            self.model.learn_one(row, label)
        return self

    def predict(self, rows):
        return np.array([self.model.predict_one(row) for row in rows])

    def predict_proba(self, rows):
        answers = map(self.model.predict_proba_one, rows)
        return np.array([[answer[label] for label in sorted(answer)] for answer in answers])
