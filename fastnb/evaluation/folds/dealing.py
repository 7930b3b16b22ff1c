"""Deals rows into folds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs.labels import as_label_array, encode
from fastnb.engine.runtime.arrays import Array, Codes, Indices
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.values import CASE, EMPTY, key_of, sort_of
from fastnb.models import checks


def stratified_folds(y: Any, n: int = 10, seed: int | None = 0) -> Indices:
    """Each row's fold, from 0 to `n` - 1.

    The folds' sizes differ by one row at most, and so do their shares of each class.
    `seed=None` keeps the rows' order and deals each class round-robin.

    Parameters
    ----------
    y : array of shape (n_rows,)
    n : int, default 10
    seed : int or None, default 0

    Returns
    -------
    array of shape (n_rows,)

    Examples
    --------
    >>> stratified_folds(["a", "a", "b", "b"], 2, seed=None).tolist()
    [0, 1, 0, 1]
    """
    y = as_label_array(y)
    if y.ndim == 0:
        raise ValueError(f"y should be a 1d array, one label a row, not {y.item()!r}.")
    _check(n, seed, len(y))
    labels = checks.labels_of("stratified_folds", y, None, len(y))
    return dealt(labels.codes, n, seed).astype(np.intp)


def _check(n: Any, seed: Any, n_rows: int) -> None:
    if not parameters.is_integer(n) or n < 2:
        raise ValueError(f"The number of folds must be an integer, 2 or more, not {n!r}.")
    if seed is not None and not (parameters.is_integer(seed) and seed >= 0):
        raise ValueError(f"seed must be None or an integer, 0 or more, not {seed!r}.")
    if n > n_rows:
        raise ValueError(f"There are more folds ({n}) than rows ({n_rows}).")


def dealt(codes: Codes, n: int, seed: int | None, groups: Codes | None = None) -> Codes:
    """Each row's fold. A class's deal starts where the last one's ended, so the sizes are even."""
    if groups is not None:
        return _dealt_groups(codes, n, seed, groups)[groups]
    rows, folds = _shuffled(len(codes), seed), np.empty(len(codes), np.int32)
    folds[rows[in_order_of(codes[rows])]] = np.arange(len(codes)) % int(n)
    return folds


def _shuffled(n: int, seed: int | None) -> Indices:
    order = np.arange(n)
    if seed is not None:  # unlike a Generator's, this shuffle is the same in every NumPy release
        np.random.RandomState(np.random.PCG64(seed)).shuffle(order)
    return order


def _dealt_groups(codes: Codes, n: int, seed: int | None, groups: Codes) -> Codes:
    """Each group, largest first, goes to the fold with the fewest rows of its rarest class."""
    sizes, ranks = np.bincount(groups), np.bincount(codes).argsort(kind="stable").argsort()
    rarest, order = np.full(len(sizes), len(ranks)), _shuffled(len(sizes), seed)
    np.minimum.at(rarest, groups, ranks[codes])
    turns = (sizes.max() - sizes) * len(ranks) + rarest
    order = order[in_order_of(turns[order])]
    folds, loads = np.empty(len(sizes), np.int32), np.zeros((len(ranks), n), np.int64)
    for alike in np.split(order, np.flatnonzero(np.diff(turns[order])) + 1):
        size, load = sizes[alike[0]], loads[rarest[alike[0]]]
        lightest = loads.sum(axis=0).argsort(kind="stable")
        depth = min(len(alike), len(alike) // n + np.ptp(load) // size + 2)
        places = (load[lightest] + size * np.arange(depth)[:, None]).ravel().argsort(kind="stable")
        folds[alike] = lightest[places[: len(alike)] % n]
        load += size * np.bincount(folds[alike], minlength=n)
    return folds


def in_order_of(codes: Array) -> Indices:
    """A stable sort's order. NumPy sorts integers of up to 16 bits by radix."""
    return codes.astype(np.min_scalar_type(codes.max())).argsort(kind="stable")


def numbers_of(
    codes: Codes, folds: Any, seed: int | None, groups: Any, copies: Callable[[], Codes | None]
) -> Array:
    """Each row's fold, from what `cross_validate` takes."""
    if np.ndim(folds):
        given = as_label_array(folds)
        if given.shape != codes.shape or given.dtype.kind not in "iu":
            raise ValueError(
                f"folds must hold an integer for each of the {len(codes)} rows, and has "
                f"{given.dtype} values in the shape {given.shape}."
            )
        if groups is not None:
            raise ValueError("With groups, folds must be a number or 'loo', not each row's fold.")
        numbers = encode(given).codes
    elif isinstance(folds, str):
        if folds != "loo":
            raise ValueError(f"folds must be a number, 'loo' or a list, not {folds!r}.")
        found = copies() if groups is None else numbered_groups(groups, len(codes))
        numbers = np.arange(len(codes), dtype=np.int32) if found is None else found
    else:
        _check(folds, seed, len(codes))
        found = copies() if groups is None else numbered_groups(groups, len(codes), folds)
        numbers = dealt(codes, int(folds), seed, found)
    if not numbers.any():
        raise ValueError("There must be two folds or more, and all the rows are in one.")
    return numbers


def numbered_groups(groups: Any, n_rows: int, n_folds: int = 2) -> Codes:
    """Each row's group, from 0. Case and spaces make no new one, as they make no new category."""
    cells = np.asarray(groups, None if hasattr(groups, "__array__") else object)
    if cells.shape != (n_rows,):
        raise ValueError(f"groups must have one value a row, and has shape {cells.shape}.")
    codes, values = (column := Column(cells)).categories
    if (gaps := np.array([sort_of(value) == EMPTY for value in values])[codes]).any():
        raise ValueError(f"groups must have no gaps, and one is missing at row {gaps.argmax()}.")
    keys = [key_of(value, CASE) for value in values] if column.holds_strings else values
    ranks = np.unique(np.array(keys, object), return_inverse=True)[1]
    present, found = np.unique(ranks[codes], return_inverse=True)
    if len(present) < n_folds:
        raise ValueError(f"There are more folds ({n_folds}) than groups ({len(present)}).")
    return found.astype(np.int32)
