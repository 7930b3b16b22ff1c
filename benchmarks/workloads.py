"""Seeded inputs. The defaults are the published workloads; `replace` gives nearby shapes."""

import functools
import os
from dataclasses import dataclass

import numpy as np
from scipy import sparse

SCALE = float(os.environ.get("FASTNB_BENCH_SCALE", "1"))


@dataclass(frozen=True)
class Sparse:
    """CSR word counts: about 84 entries a row, in Zipf-distributed, shuffled columns."""

    rows: int = 250_000
    features: int = 100_000
    classes: int = 20
    dtype: str = "float64"
    index_dtype: str = "int32"

    def draw(self, rng, y):
        indptr = np.concatenate([[0], np.cumsum(1 + rng.poisson(99, len(y)))])
        # A log-uniform rank r has a probability close to 1 / r.
        ranks = np.exp(rng.random(indptr[-1]) * np.log(self.features)).astype(np.int32) - 1
        on_topic = rng.random(len(y)) < 0.5
        ranks[indptr[:-1][on_topic]] = 100 + y[on_topic]
        columns = rng.permutation(self.features).astype(np.int32)[ranks]
        ones = np.ones(len(columns), self.dtype)
        X = sparse.csr_array((ones, columns, indptr), shape=(len(y), self.features))
        X.sum_duplicates()
        X.indices, X.indptr = X.indices.astype(self.index_dtype), X.indptr.astype(self.index_dtype)
        return X


@dataclass(frozen=True)
class Dense:
    """Non-negative measurements, with overlapping classes."""

    rows: int = 600_000
    features: int = 64
    classes: int = 10
    dtype: str = "float64"
    order: str = "C"

    def draw(self, rng, y):
        X = rng.standard_normal((len(y), self.features))
        X += rng.normal(5, 0.3, (self.classes, self.features))[y]
        return np.abs(X, out=X).astype(self.dtype, order=self.order, copy=False)


@dataclass(frozen=True)
class Codes:
    """Category codes; each class favours one value in each column."""

    rows: int = 600_000
    features: int = 32
    classes: int = 10
    values: int = 16
    dtype: str = "int64"
    order: str = "C"

    def draw(self, rng, y):
        X = rng.integers(self.values, size=(len(y), self.features))
        favourites = rng.integers(self.values, size=(self.classes, self.features))
        np.copyto(X, favourites[y], where=rng.random(X.shape) < 0.1)
        return X.astype(self.dtype, order=self.order, copy=False)


@dataclass(frozen=True)
class Images:
    """Pixels from 0 to 255, mostly blank. Each class inks some of them more often."""

    rows: int = 60_000
    features: int = 784
    classes: int = 10
    dtype: str = "uint8"

    def draw(self, rng, y):
        ink = rng.beta(1, 4, self.features) * rng.uniform(0.7, 1.3, (self.classes, self.features))
        is_inked = rng.random((len(y), self.features), np.float32) < ink.astype(np.float32)[y]
        return (is_inked * rng.integers(1, 256, is_inked.shape, np.uint8)).astype(self.dtype)


def generate(workload, n_rows):
    """`(X, y)` of exactly `n_rows`, whatever the scale."""
    rng = np.random.default_rng(0)
    y = rng.permutation(n_rows) % workload.classes
    return workload.draw(rng, y), y


@functools.lru_cache(maxsize=4)
def load(workload):
    """`(X, y)` at the scale of this run. It is shared, so leave it unchanged."""
    return generate(workload, max(500, round(workload.rows * SCALE)))


def buffers(X):
    return [X.data, X.indices, X.indptr] if sparse.issparse(X) else [X]


def size_in_bytes(X):
    return sum(buffer.nbytes for buffer in buffers(X))
