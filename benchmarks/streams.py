"""Streams of small batches, and the steps that a model takes through them."""

import itertools

from benchmarks.workloads import Sparse, generate

BATCH_ROWS = 256
N_BATCHES = 64  # a step meets a new batch, so the cells it touches aren't already in cache


def batches(n_features):
    X, y = generate(Sparse(features=n_features), BATCH_ROWS * N_BATCHES)
    starts = range(0, len(y), BATCH_ROWS)
    return [(X[start : start + BATCH_ROWS], y[start : start + BATCH_ROWS]) for start in starts]


def learn(model, X, y):
    return model.partial_fit(X, y)


def predict_then_learn(model, X, y):
    labels = model.predict(X)
    model.partial_fit(X, y)
    return labels


def stepper(step, model, stream):
    """The call that takes `model`, which has learnt the first batch, through the next."""
    later = itertools.cycle(stream[1:])
    return lambda: step(model, *next(later))
