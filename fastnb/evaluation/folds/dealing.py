"""Deals rows into folds."""

from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs.labels import Labels, as_label_array, encode, listed
from fastnb.engine.runtime.arrays import Array, Codes, Indices
from fastnb.engine.runtime.warn import warn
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
    if len(small := labels.classes[np.bincount(labels.codes) < n]):
        warn(
            f"The classes {listed(small)} have fewer rows than folds ({n}), "
            "so some folds have none of them."
        )
    return dealt(labels.codes, n, seed)


def dealt(codes: Codes, n: int, seed: int | None) -> Codes:
    """Each row's fold. A class's deal starts where the last one's ended, so the sizes are even."""
    rows, folds = np.arange(len(codes)), np.empty(len(codes), np.int32)
    if seed is not None:  # unlike a Generator's, this shuffle is the same in every NumPy release
        np.random.RandomState(np.random.PCG64(seed)).shuffle(rows)
    folds[rows[in_order_of(codes[rows])]] = np.arange(len(codes)) % int(n)
    return folds


def in_order_of(codes: Array) -> Indices:
    """A stable sort's order. NumPy sorts integers of up to 16 bits by radix."""
    return codes.astype(np.min_scalar_type(codes.max())).argsort(kind="stable")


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
