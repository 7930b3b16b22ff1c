"""Deals rows into folds."""

from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs.labels import Labels, as_label_array, encode, listed
from fastnb.engine.runtime.arrays import Array, Codes, Indices
from fastnb.engine.runtime.warn import warn
from fastnb.kernels.read import deal_rows, shuffle
from fastnb.models import checks


def stratified_folds(y: Any, n: int = 10, seed: int | None = 0) -> Indices:
    """Each row's fold, from 0 to `n` - 1.

    The folds' sizes differ by one row at most, and so do their shares of each class.
    `seed=None` keeps the rows' order and deals each class round-robin.
    """
    y = as_label_array(y)
    if y.ndim == 0:
        raise ValueError(f"y should be a 1d array, one label a row, not {y.item()!r}.")
    _check(n, seed, len(y))
    labels = checks.labels_of("stratified_folds", y, None, len(y))
    return deal(labels, n, seed).astype(np.intp)


def _check(n: Any, seed: Any, n_rows: int) -> None:
    if not parameters.is_integer(n) or n < 2:
        raise ValueError(f"The number of folds must be an integer, 2 or more, not {n!r}.")
    if seed is not None and not (parameters.is_integer(seed) and seed >= 0):
        raise ValueError(f"seed must be None or an integer, 0 or more, not {seed!r}.")
    if n > n_rows:
        raise ValueError(f"There are more folds ({n}) than rows ({n_rows}).")


def deal(labels: Labels, n: int, seed: int | None) -> Codes:
    """As `stratified_folds`. The rows' weights play no part."""
    _check(n, seed, len(labels.codes))
    folds, sizes = dealt(labels, n, seed)
    if (sizes < n).any():
        warn(
            f"The classes {listed(labels.classes[sizes < n])} have fewer rows than folds ({n}), "
            "so some folds have none of them."
        )
    return folds


def dealt(labels: Labels, n: int, seed: int | None) -> tuple[Codes, Indices]:
    """Each row's fold, and each class's number of rows."""
    classes, codes, _, _ = labels
    rows = np.arange(len(codes), dtype=np.int32)
    if seed is not None:
        shuffle(rows, np.random.PCG64(seed))
    sizes = np.bincount(codes, minlength=len(classes))
    # Each class's deal starts where the last one ended, which keeps the sizes even.
    turns = ((sizes.cumsum() - sizes) % int(n)).astype(np.int32)
    return deal_rows(codes, rows, turns, n), sizes


def numbers_of(labels: Labels, folds: Any, seed: int | None) -> Array:
    """Each row's fold, from what `cross_validate` takes."""
    classes, codes, _, _ = labels
    if isinstance(folds, str):
        if folds != "loo":
            raise ValueError(f"folds must be a number, 'loo' or a list, not {folds!r}.")
        numbers = np.arange(len(codes), dtype=np.int32)
    elif np.ndim(folds) == 0:
        return deal(labels, folds, seed)
    else:
        given = as_label_array(folds)
        if given.shape != codes.shape or given.dtype.kind not in "iu":
            raise ValueError(
                f"folds must hold an integer for each of the {len(codes)} rows, and has "
                f"{given.dtype} values in the shape {given.shape}."
            )
        numbers = encode(given).codes
    some_fold = np.empty(len(classes), np.int32)
    some_fold[codes] = numbers
    confined = np.bincount(codes, numbers != some_fold[codes]) == 0
    if not numbers.any():
        raise ValueError("There must be two folds or more, and all the rows are in one.")
    if confined.any():
        warn(
            f"The classes {listed(classes[confined])} each lie in one fold, whose model never "
            "saw them, so their rows count as wrong."
        )
    return numbers
