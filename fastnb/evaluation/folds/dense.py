"""Counts all the folds in one pass, as if each fold of each class were a class of its own.

Dense rows that are read in order come several times as fast as a fold's, which lie apart.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from fastnb.engine.distributions.gaussian import GaussianLikelihood
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Codes
from fastnb.engine.statistics.learnt import Statistics
from fastnb.models import internals
from fastnb.models.base import NaiveBayes

LEAST_ROWS = 32  # for each fold of each class, which keeps the statistics small beside X


def count_apart(model: NaiveBayes, X: Any, labels: Labels, numbers: Codes) -> list[Statistics]:
    """Each fold's statistics, or none where one pass can't give them or wouldn't pay."""
    n_classes, n_folds = len(labels.classes), int(numbers.max()) + 1
    # With weights, a Gaussian model also keeps unweighted moments, which are not by class.
    is_by_class = internals.counts_a_matrix(model) or (
        internals.is_gaussian(model) and labels.weights is None
    )
    if not is_by_class or X.is_sparse or X.n_rows < LEAST_ROWS * n_classes * n_folds:
        return []
    groups = numbers * np.int32(n_classes) + labels.codes
    whole, parts = internals.count(model, X, groups, labels.weights).statistics, []
    for start, stop in pairwise(whole.classes.searchsorted(n_classes * np.arange(n_folds + 1))):
        own = np.arange(start, stop)
        likelihood = whole.likelihood.arranged(own)
        if isinstance(likelihood, GaussianLikelihood):
            likelihood = GaussianLikelihood(likelihood.moments, likelihood.moments.pooled())
        classes = whole.classes[own] % n_classes
        parts.append(Statistics(classes, whole.class_weights[own], likelihood))
    return parts
