"""Deals rows into folds."""

import warnings
from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.arrays import Indices
from fastnb.engine.labels import as_label_array, listed
from fastnb.kernels.labels import group_rows
from fastnb.models import checks


def stratified_folds(y: Any, n: int = 10, seed: int | None = 0) -> Indices:
    """Each row's fold, from 0 to `n` - 1.

    The folds' sizes differ by one row at most, and so do their shares of each class.
    `seed=None` keeps the rows' order and deals each class round-robin.
    """
    if not parameters.is_integer(n) or n < 2:
        raise ValueError(f"The number of folds must be an integer, 2 or more, not {n!r}.")
    if seed is not None and not (parameters.is_integer(seed) and seed >= 0):
        raise ValueError(f"seed must be None or an integer, 0 or more, not {seed!r}.")
    y = as_label_array(y)
    if y.ndim == 0:
        raise ValueError(f"y should be a 1d array, one label a row, not {y.item()!r}.")
    if n > len(y):
        raise ValueError(f"There are more folds ({n}) than rows ({len(y)}).")
    classes, codes, _, class_sizes = checks.labels_of("stratified_folds", y, None, len(y))
    if class_sizes.min() < n:
        warnings.warn(
            f"The classes {listed(classes[class_sizes < n])} have fewer rows than folds ({n}), "
            "so some folds have none of them.",
            stacklevel=2,
        )

    rows = np.arange(len(codes), dtype=np.int32)
    if seed is not None:
        np.random.default_rng(seed).shuffle(rows)
    by_class = np.empty_like(rows)
    group_rows(codes[rows], np.zeros(len(classes), np.intp), by_class)
    # Each class's deal starts where the last one ended, which keeps the sizes even.
    folds = np.empty(len(rows), np.intp)
    folds[rows[by_class]] = np.tile(np.arange(n), len(rows) // int(n) + 1)[: len(rows)]
    return folds
