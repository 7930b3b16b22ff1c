"""Tells a row's id from a measurement that happens not to repeat."""

import re

import numpy as np

from fastnb.mixed.frames.column import Column, Key
from fastnb.mixed.frames.values import NUMBERS, STRINGS
from fastnb.mixed.reading.form import Form
from fastnb.mixed.reading.sample import GLANCED_ROWS, LEAST_ROWS, SAMPLE_ROWS

CHANCE_REPEATS = 7  # if so many were to be expected, there being none is no accident
WIDEST_STEP = 100  # on average, between the ids of a table from which rows were dropped
ID_NAME = re.compile(r"(?i:^id$|[^a-z]id$|^id[^a-z]|^index$|^unnamed|^$)|[a-z]I[dD]$")
# No values can tell 20, 21, 22 as ages from the same as row numbers.
MEASURE_NAME = re.compile(
    r"(?<![a-z])(age|year|month|week|day|hour|minute|second|time|duration|size|length|width|height"
    r"|weight|depth|area|distance|speed|temp|temperature|dose|price|cost|amount|income|salary"
    r"|count|quantity|score|level|value|feature)s?(?![a-z])",
    re.IGNORECASE,
)


def is_id(key: Key, column: Column, choice: tuple[str, Form | None]) -> bool:
    kind, form = choice
    if not form or column.is_declared or column.size < LEAST_ROWS:
        return False
    if form.sort == STRINGS:
        return _all_differ(column, form, kind)
    if not (form.is_plain and _all_differ(column, form, kind)):
        return False
    if ID_NAME.search(str(key)) or MEASURE_NAME.search(str(key)):
        return bool(ID_NAME.search(str(key)))
    values = (values := form.read(column).numbers().astype(np.float64))[~np.isnan(values)]
    span, steps = float(values.max()) - float(values.min()), np.sign(np.diff(values))
    is_counted = abs(steps.sum()) == len(steps) and span < WIDEST_STEP * len(values)
    return is_counted or len(values) ** 2 > 2 * CHANCE_REPEATS * span


def _all_differ(column: Column, form: Form, kind: str) -> bool:
    """And none is a fraction. The first rows tell of most columns."""
    for n_rows in (GLANCED_ROWS, SAMPLE_ROWS, column.size):
        is_short = n_rows >= column.size or column.size <= SAMPLE_ROWS
        cells = form.read(column if is_short else column.take(np.arange(n_rows)))
        values = (cells.numbers() if form.sort == NUMBERS else cells.categories[0])[:n_rows]
        present = values[~cells.missing(np.s_[:n_rows])].tolist()
        if any(value % 1 for value in present) or len(set(present)) < len(present):
            return False
    return len(present) >= LEAST_ROWS and not (kind == "code" and any("." in k for k in cells.keys))
