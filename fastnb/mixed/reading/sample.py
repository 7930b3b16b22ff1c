"""The values by which a column is judged."""

from collections import Counter

import numpy as np

from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.values import text_of
from fastnb.mixed.reading.numerals import normal

SAMPLE_ROWS, GLANCED_ROWS = 2000, 32
LEAST_ROWS = 20  # that can show a column to be an id, or short texts
FEW_VALUES, REPEATS = 20, 4  # so few values, each so often, may be the names of categories
LONGEST = 1000  # characters of a value


def sample(column: Column) -> Column:
    if column.size <= SAMPLE_ROWS:
        return column
    return column.take(np.linspace(0, column.size - 1, SAMPLE_ROWS).astype(np.intp))


def texts_of(column: Column, missing: frozenset[str], is_whole: bool = False) -> Counter[str]:
    """The values of some evenly spaced rows or, if few of those have one, of all the rows."""
    codes, values = (column if is_whole else sample(column)).categories
    seen = Counter[str]()
    for value, n in zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True):
        if n and (text := normal(text_of(value)[:LONGEST])) not in missing:
            seen[text] += n
    is_sparse = seen.total() < LEAST_ROWS and column.size > SAMPLE_ROWS and not is_whole
    return texts_of(column, missing, True) if is_sparse else seen


def are_few(n_values: int, n_rows: float) -> bool:
    return 0 < n_values <= min(FEW_VALUES, n_rows / REPEATS)
