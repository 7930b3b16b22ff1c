"""Streaming beside river."""

import functools

import numpy as np
import pytest

import fastnb
from benchmarks import checks, streams
from benchmarks.peers import FASTNB, river
from benchmarks.workloads import Dense, generate


@pytest.mark.parametrize("step", [streams.learn, streams.predict_then_learn])
def test_batch(race, step):
    stream = streams.batches(2**20)
    as_dicts = [(river.sparse_rows(X), y) for X, y in stream]
    ours = fastnb.MultinomialNB().partial_fit(*stream[0])
    theirs = river.Model("MultinomialNB").partial_fit(*as_dicts[0])

    def same_counts(*_):
        """river smooths over the words it has seen, not all columns, so only the counts agree."""
        counts = ours.feature_count_
        found = {(word, label): counts[label, word] for label, word in np.argwhere(counts).tolist()}
        words = theirs.model.feature_counts.items()
        assert found == {(word, label): n for word, row in words for label, n in row.items() if n}

    calls = {
        FASTNB: streams.stepper(step, ours, stream),
        river.NAME: streams.stepper(step, theirs, as_dicts),
    }
    name = f"{step.__name__.replace('_', ' ').capitalize()}, 256 rows, 2^20 features"
    race(name, calls, check=same_counts, baseline=river.NAME)


def test_one_row(race):
    X, y = generate(Dense(), 10_000)
    rows = river.dense_rows(X)
    theirs = river.Model("GaussianNB").partial_fit(rows, y)
    calls = {
        FASTNB: functools.partial(fastnb.GaussianNB().fit(X, y).predict_proba, X[:1]),
        river.NAME: functools.partial(theirs.predict_proba, rows[:1]),
    }
    # river divides variances by n - 1.
    race(
        "One dense row, Gaussian predict_proba",
        calls,
        check=checks.close(0.02),
        baseline=river.NAME,
    )
