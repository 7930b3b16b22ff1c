"""Settles what kind each column is, from the first batch."""

import re
import warnings
from typing import Any

import numpy as np

from fastnb.engine.arrays import Array
from fastnb.mixed.column import EMPTY, NUMBERS, STRINGS, Column, Key, sort_of

NUMERIC_KINDS = ("gaussian", "kernel", "bins")
KINDS = (*NUMERIC_KINDS, "poisson", "categorical", "text", "ignore")

SAMPLE_ROWS = 2000
LEAST_ID_ROWS = 20
# A run of other characters, or two of a script without spaces.
WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")
ID_NAME = re.compile(r"(?i:^id$|[^a-z]id$|^id[^a-z]|^index$|^unnamed)|[a-z]I[dD]$")


def settle_kind(key: Key, column: Column, numeric: str) -> str | None:
    """None if the column has no value to judge by."""
    if column.is_declared:
        return "categorical"
    sort = column.sort
    values, n_rows = _sample(column, np.arange(0, column.size, -(-column.size // SAMPLE_ROWS)))
    if n_rows < LEAST_ID_ROWS and column.size > SAMPLE_ROWS:  # mostly missing
        values, n_rows = _sample(column, np.flatnonzero(column.present())[:SAMPLE_ROWS])
    if not n_rows:
        return None
    if sort == STRINGS:
        n_words = np.mean([len(WORD.findall(value[:1000])) for value in values])
        if n_words >= 6 or (n_words >= 3 and 2 * len(values) > n_rows):
            return "text"
    if len(values) == n_rows >= LEAST_ID_ROWS and _looks_like_ids(key, column, values):
        warnings.warn(
            f"Column {key!r} looks like a row id: no value repeats. It can't help to predict new "
            f"rows, and may mislead. Leave it out with columns={{{key!r}: 'ignore'}}.",
            stacklevel=5,
        )
    return kind_of_type(column, numeric)


def kind_of_type(column: Column, numeric: str) -> str:
    return numeric if column.sort == NUMBERS else "categorical"


def _sample(column: Column, rows: Array) -> tuple[list[Any], int]:
    """The distinct values in these rows, and how many of the rows have one."""
    if not len(rows):
        return [], 0
    sample = column.take(rows)
    codes, values = sample.categories
    codes = codes[sample.present()]
    return [values[code] for code in np.unique(codes).tolist()], len(codes)


def _looks_like_ids(key: Key, column: Column, sample: list[Any]) -> bool:
    if column.sort == NUMBERS and not (
        all(value % 1 == 0 for value in sample)
        and (max(sample) - min(sample) < 1.2 * column.size or ID_NAME.search(str(key)))
    ):
        return False
    codes, values = column.categories
    return all(sort_of(values[code]) == EMPTY for code in np.flatnonzero(np.bincount(codes) > 1))
