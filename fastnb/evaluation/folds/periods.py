"""Cuts rows into folds that follow each other in time."""

from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.display import shown
from fastnb.engine.runtime.arrays import Array
from fastnb.mixed.frames.column import CellError, Column
from fastnb.mixed.frames.frame import as_frame
from fastnb.mixed.frames.values import NUMBERS, STRINGS
from fastnb.mixed.reading.kinds import Rules, choose


def periods_of(time: Any, n_rows: int, folds: Any, groups: Any, rules: Rules) -> Array:
    """Each row's period, from 0. They are about equally large, and one more than the folds."""
    if groups is not None:
        raise ValueError("Validate by groups or by time, not both: a group may span the periods.")
    if np.ndim(folds) or not (folds == "loo" or (parameters.is_integer(folds) and folds >= 2)):
        raise ValueError("With time, folds must be an integer, 2 or more, or 'loo'.")
    if isinstance(time, str) or not hasattr(time, "__len__") or len(time) != n_rows:
        raise ValueError(f"time must have a value for each of the {n_rows:,} rows.")
    try:
        moments = _moments(as_frame({"time": time}, {}).column(0), rules)
    except CellError as error:
        found = f"row {error.row} has '{shown(error.cell)}'"
        raise ValueError(f"time must hold numbers or dates, and {found}.") from None
    except ValueError as error:
        raise ValueError(f"time can't be read: {error}") from None
    if (gaps := np.isnan(moments)).any():
        raise ValueError(f"time is missing at row {gaps.argmax()}. Fill it, or drop such rows.")
    _, ranks, sizes = np.unique(moments, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise ValueError("All the rows have the same time, so none is earlier than another.")
    if folds == "loo":
        return ranks
    middles = (sizes.cumsum() - sizes / 2) / n_rows
    return np.unique(np.floor(middles * (int(folds) + 1)), return_inverse=True)[1][ranks]


def _moments(column: Column, rules: Rules) -> Array:
    if column.holds_strings or column.sort != NUMBERS:
        choice = choose(column, rules)
        if choice and (not choice.form or choice.form.sort == STRINGS):
            choice = choose(column, rules, "date")  # whose error names a cell that is none
        if not (choice and choice.form):
            return np.full(column.size, np.nan)
        column = choice.form.read(column)
    return column.numbers()
