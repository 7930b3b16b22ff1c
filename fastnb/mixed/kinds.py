"""Settles what kind each column is, from the first batch."""

import re
from typing import Any

import numpy as np

from fastnb.engine.inputs.spelling import twins
from fastnb.engine.runtime.warn import a_few, warn
from fastnb.mixed.frames.column import Column, Key
from fastnb.mixed.frames.values import EMPTY, NUMBERS, SPELLING, STRINGS, key_of, sort_of

NUMERIC_KINDS = ("levels", "gaussian", "kernel", "bins")

SAMPLE_ROWS, GLANCED_ROWS = 2000, 32
LEAST_ID_ROWS = 20
FEW_WORDS = 3
LEAST_NUMBERS = 15  # fewer distinct ones work well enough as categories
MOST_COMPARED = 200  # among more values, some will be alike by chance
KIND = "kind"  # a topic of warnings
AMOUNT = re.compile(r"\s*[-+]?[$€£¥]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*[%€]?\s*")
CODE = re.compile(r"0\d+|\d{16,}")
# A run of other characters, or two of a script without spaces.
WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")
ID_NAME = re.compile(r"(?i:^id$|[^a-z]id$|^id[^a-z]|^index$|^unnamed)|[a-z]I[dD]$")


def settle_kind(key: Key, column: Column, numeric: str) -> str | None:
    """None if the column has no value to judge by."""
    if column.is_declared:
        return "categorical"
    sort, first_rows = column.sort, np.arange(min(column.size, GLANCED_ROWS))
    if sort == NUMBERS and (column.take(first_rows).numbers() % 1 > 0).any():  # so it is no row id
        return numeric
    values, n_rows = _sample(column)
    if not n_rows:
        return None
    if sort == STRINGS and looks_like_text(values, len(values), n_rows):
        return "text"
    if doubt := _doubt(key, column, values, n_rows):
        warn(doubt, (KIND, key))
    return kind_of_type(column, numeric)


def looks_like_text(some: list[str], n_values: int, n_rows: int) -> bool:
    """Of a column with `n_values` distinct strings, of which these are some."""
    n_words = mean_words(some)
    return n_words >= 2 * FEW_WORDS or (n_words >= FEW_WORDS and 2 * n_values > n_rows)


def mean_words(values: list[str]) -> float:
    """A date or duration has none."""
    lengths = [len(WORD.findall(value[:1000])) for value in values if not SPELLING.fullmatch(value)]
    return sum(lengths) / max(1, len(values))


def _doubt(key: Key, column: Column, values: list[Any], n_rows: int) -> str | None:
    if _are_numbers_as_strings(key, column, values):
        return (
            f"Column {key!r} holds numbers written as strings, such as {a_few(values[:1])}, so "
            "each becomes a category of its own. Convert it to numbers or, if they are codes, "
            f"say so with columns={{{key!r}: 'categorical'}}."
        )
    if _looks_like_ids(key, column, values, n_rows):
        return (
            f"Column {key!r} looks like a row id: no value repeats. It can't help to predict new "
            f"rows, and may mislead. Leave it out with columns={{{key!r}: 'ignore'}}."
        )
    are_few = column.sort == STRINGS and len(values) <= MOST_COMPARED
    if are_few and (found := twins({key_of(value): value for value in values}.values())):
        return (
            f"Column {key!r} has {a_few(found)}, which look like one value spelt differently. "
            f"Spell them alike or, if they differ, say so with columns={{{key!r}: 'categorical'}}."
        )
    return None


def is_id(key: Key, column: Column) -> bool:
    """Whether `settle_kind` would warn that it is one."""
    if column.is_declared or column.sort not in (NUMBERS, STRINGS):
        return False
    values, n_rows = _sample(column)
    is_text = column.sort == STRINGS and looks_like_text(values, len(values), n_rows)
    is_explained = is_text or _are_numbers_as_strings(key, column, values)
    return not is_explained and _looks_like_ids(key, column, values, n_rows)


def _are_numbers_as_strings(key: Key, column: Column, values: list[Any]) -> bool:
    """A leading zero, or more digits than a float holds, marks a code."""
    if column.sort != STRINGS or ID_NAME.search(str(key)):
        return False
    if len(values) < LEAST_NUMBERS or any(map(CODE.fullmatch, values)):
        return False
    return sum(map(bool, map(AMOUNT.fullmatch, values))) >= 0.9 * len(values)


def kind_of_type(column: Column, numeric: str) -> str:
    return numeric if column.sort == NUMBERS else "categorical"


def _sample(column: Column) -> tuple[list[Any], int]:
    """The distinct values of some evenly spaced rows, and how many of those rows have one."""
    sample = column.take(np.arange(0, column.size, -(-column.size // SAMPLE_ROWS)))
    if column.size > SAMPLE_ROWS and np.count_nonzero(~sample.missing()) < LEAST_ID_ROWS:
        rows = np.flatnonzero(~column.missing())[:SAMPLE_ROWS]
        sample = column.take(rows) if len(rows) else sample
    codes, values = sample.categories
    codes = codes[~sample.missing()]
    return [values[code] for code in np.unique(codes).tolist()], len(codes)


def _looks_like_ids(key: Key, column: Column, sample: list[Any], n_rows: int) -> bool:
    if len(sample) < max(n_rows, LEAST_ID_ROWS):
        return False
    if column.sort == NUMBERS and not (
        all(value % 1 == 0 for value in sample)
        and (max(sample) - min(sample) < 1.2 * column.size or ID_NAME.search(str(key)))
    ):
        return False
    codes, values = column.categories
    return all(sort_of(values[code]) == EMPTY for code in np.flatnonzero(np.bincount(codes) > 1))
