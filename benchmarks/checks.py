"""Ways to compare a contender's answer with the baseline's. Each gives `check(found, expected)`."""

import functools

import numpy as np


def close(rtol=1e-9, atol=0.0):
    return functools.partial(np.testing.assert_allclose, rtol=rtol, atol=atol)


def same_labels(tolerance=0.0):
    """`tolerance` is the share of rows that may differ, for near-ties in lower precision."""

    def check(found, expected):
        assert np.shape(found) == np.shape(expected)
        share = np.mean(np.asarray(found) != np.asarray(expected))
        assert share <= tolerance, f"{share:.4%} of the labels differ"

    return check


def same_scores(X, rtol=1e-9):
    """Compares two fitted models by their scores on `X`."""

    def check(found, expected):
        close(rtol)(found.predict_joint_log_proba(X), expected.predict_joint_log_proba(X))

    return check
