"""What a user of scikit-learn builds for a mixed table, with each way to number its strings.

It imports no fastnb, since the command line's peer runs it in a process of its own.
"""

import pickle
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder


class Factorized:
    def fit_transform(self, X):
        codes, self.values = zip(*(pd.factorize(X[name]) for name in X), strict=True)
        return np.array(codes).T

    def transform(self, X):
        found = zip(self.values, (pd.factorize(X[name]) for name in X), strict=True)
        return np.array([known.get_indexer(own)[codes] for known, (codes, own) in found]).T


class Dictionaries:
    def fit_transform(self, X):
        encoded = [column.dictionary_encode().combine_chunks() for column in pa.table(X).columns]
        self.values = [column.dictionary for column in encoded]
        return np.array([column.indices.to_numpy() for column in encoded]).T

    def transform(self, X):
        pairs = zip(pa.table(X).columns, self.values, strict=True)
        return np.array([pc.index_in(column, known).to_numpy() for column, known in pairs]).T


ENCODERS = {
    "OrdinalEncoder": OrdinalEncoder,
    "pandas.factorize": Factorized,
    "Arrow dictionaries": Dictionaries,
}


class Assembled:
    def __init__(self, encoder):
        self.encoder = ENCODERS[encoder]()

    def fit(self, X, y):
        self.numeric = X.select_dtypes("number").columns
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


def train(encoder, source, target):
    """From a CSV file with a column "label" to a pickle. Arrow reads for its own dictionaries."""
    is_arrow = ENCODERS[encoder] is Dictionaries
    X = csv.read_csv(source).to_pandas() if is_arrow else pd.read_csv(source)
    y, labels = pd.factorize(X.pop("label"), sort=True)
    Path(target).write_bytes(pickle.dumps((Assembled(encoder).fit(X, y), labels)))


def quickest(job, rounds=2):
    """The encoder with which `job(encoder)` takes least time."""

    def seconds(encoder):
        start = time.perf_counter()
        job(encoder)
        return time.perf_counter() - start

    return min(ENCODERS, key=lambda encoder: min(seconds(encoder) for _ in range(rounds)))
