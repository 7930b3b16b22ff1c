"""Settles what kind each column is, from the first batch."""

import re
import warnings

import numpy as np

from fastnb.mixed.column import EMPTY, NUMBERS, STRINGS, Column, Key, sort_of

NUMERIC_KINDS = ("gaussian", "kernel", "bins")
KINDS = (*NUMERIC_KINDS, "poisson", "categorical", "text", "ignore")

SAMPLE_ROWS = 2000
LEAST_ID_ROWS = 20
# A run of other characters, or two of a script without spaces.
WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")
ID_NAME = re.compile(r"(?i:^id$|[^a-z]id$|^id[^a-z]|^index$|^unnamed)|[a-z]I[dD]$")


def settle_kind(key: Key, column: Column, numeric: str) -> str:
    if column.is_declared:
        return "categorical"
    sample = column.take(np.arange(column.size)[:: -(-column.size // SAMPLE_ROWS)])
    codes, values = sample.categories
    uses = np.bincount(codes, minlength=len(values)) * [sort_of(v) != EMPTY for v in values]
    values = [value for value, used in zip(values, uses, strict=True) if used]
    n_rows = int(uses.sum())
    if column.sort == STRINGS and values:
        n_words = np.mean([len(WORD.findall(value[:1000])) for value in values])
        if n_words >= 6 or (n_words >= 3 and 2 * len(values) > n_rows):
            return "text"
    if len(values) == n_rows >= LEAST_ID_ROWS and _looks_like_ids(key, column, values):
        warnings.warn(
            f"Column {key!r} looks like a row id: no value repeats. It can't help to predict new "
            f"rows, and may mislead. Leave it out with columns={{{key!r}: 'ignore'}}.",
            stacklevel=2,
        )
    return numeric if column.sort == NUMBERS else "categorical"


def _looks_like_ids(key: Key, column: Column, distinct: list[float]) -> bool:
    if column.sort != NUMBERS:
        return True
    if not all(float(value).is_integer() for value in distinct):
        return False
    return max(distinct) - min(distinct) < 1.2 * column.size or bool(ID_NAME.search(str(key)))
