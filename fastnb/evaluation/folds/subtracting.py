"""When a fold may be taken away from the counts of all the rows."""

from functools import partial

import numpy as np

from fastnb.engine.distributions.multinomial import RULE, MultinomialSettings
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.kernels.read import Matrix, Reader, find_extremes
from fastnb.models.settings import Settings

RANGE = 1e100  # within it, every ratio of smoothed counts is a normal number
WEIGHT_SPAN = 1e6  # of the rows' weights
AMOUNT_SPAN = 1e9  # of the cells times those weights


def can_subtract(labels: Labels, alpha: float = 0.0) -> bool:
    """Whether taking rows away leaves the others' digits, or those that matter beside `alpha`.

    A class whose rows weigh nothing is kept by a fit, and dropped by a subtraction.
    """
    if labels.weights is None:
        return True
    lightest = labels.weights.min()
    return bool(lightest > 0 and labels.weights.max() / WEIGHT_SPAN <= max(lightest, alpha))


def least_safe_alpha(X: Matrix, labels: Labels, n_jobs: int | None) -> float:
    """As `can_subtract`, for cells that are counted as they are: 0 unless some dwarf others."""
    n_threads = pool.count_threads(n_jobs, 2 * X.n_stored)
    ranges = pool.split(X.n_rows, n_threads)
    found = np.tile([np.inf, 0.0], (len(ranges), 1))

    def make_step(own: int) -> pool.Step:
        return partial(find_extremes, Reader(X, RULE), found[own])

    # Counting words the error for a bad cell.
    pool.run([(partial(make_step, i), *rows) for i, rows in enumerate(ranges)], n_threads)
    least, largest = float(found[:, 0].min()), float(found[:, 1].max())
    if (weights := labels.weights) is not None:
        least, largest = least * float(weights.min()), largest * float(weights.max())
    return largest / AMOUNT_SPAN if largest / AMOUNT_SPAN > least else 0.0


def has_plain_weights(settings: Settings, labels: Labels) -> bool:
    """Whether a count model rules out no class, and doesn't scale its weights by their sum."""
    own, given = settings.likelihood, settings.prior.given
    return bool(
        not (isinstance(own, MultinomialSettings) and own.norm)
        and own.alpha.values.min() > 1 / RANGE
        and max(own.alpha.values.max(), labels.class_weights.max()) < RANGE
        and can_subtract(labels, own.alpha.values.min())
        and (given is None or given.all())
    )
