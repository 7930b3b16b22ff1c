"""Cuts rows into folds that follow each other in time."""

from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.display import shown
from fastnb.engine.runtime.arrays import Array
from fastnb.mixed.frames.column import CellError
from fastnb.mixed.frames.frame import as_frame
from fastnb.mixed.frames.values import NUMBERS, STRINGS
from fastnb.mixed.reading.kinds import Rules, choose
from fastnb.mixed.reading.times import ISO


def read_times(time: Any, n_rows: int, date_format: str | None) -> tuple[Array, str | None]:
    """As numbers; and the format of the days, if one was given or they aren't in ISO's."""
    if isinstance(time, str) or not hasattr(time, "__len__") or len(time) != n_rows:
        raise ValueError(f"time must have a value for each of the {n_rows:,} rows.")
    try:
        column, rules = as_frame({"time": time}, {}).column(0), Rules(date_format=date_format)
        choice = choose(column, rules) if column.holds_strings or column.sort != NUMBERS else None
        if choice and (not choice.form or choice.form.sort == STRINGS):
            choice = choose(column, rules, "date")  # whose error names a cell that is none
        form = choice.form if choice else None
        moments = (form.read(column) if form else column).numbers()
    except CellError as error:
        found = f"row {error.row} has '{shown(error.cell)}'"
        raise ValueError(f"time must hold numbers or dates, and {found}.") from None
    except ValueError as error:
        raise ValueError(f"time can't be read: {error}") from None
    if (gaps := np.isnan(moments)).any():
        raise ValueError(f"time is missing at row {gaps.argmax()}. Fill it, or drop such rows.")
    months, years = np.divmod(np.round(moments * 10_000, 3), 10_000)
    if ((months >= 1) & (months <= 12) & np.isin(years, range(1900, 2100))).all():  # as 10.2023
        moments = 12 * years + months
    return moments, date_format or (form.day if form and form.day != ISO else None)


def periods_of(moments: Array, folds: Any, groups: Any) -> Array:
    """Each row's period, from 0. They are about equally large, and one more than the folds."""
    if groups is not None:
        raise ValueError("Validate by groups or by time, not both: a group may span the periods.")
    if np.ndim(folds) or not (folds == "loo" or (parameters.is_integer(folds) and folds >= 2)):
        raise ValueError("With time, folds must be an integer, 2 or more, or 'loo'.")
    _, ranks, sizes = np.unique(moments, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise ValueError("All the rows have the same time, so none is earlier than another.")
    if folds == "loo":
        return ranks
    middles = (sizes.cumsum() - sizes / 2) / len(moments)
    return np.unique(np.floor(middles * (int(folds) + 1)), return_inverse=True)[1][ranks]
