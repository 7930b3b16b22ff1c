"""The memory that a saved model will take, worked out before any is taken.

A table is saved as its filled cells, so a few bytes can state a table of gigabytes.
"""

from typing import Any

import numpy as np

from fastnb.engine.statistics.forms import FILE_RATIO, FREE_BYTES, memory_when_loaded
from fastnb.engine.statistics.record import Record
from fastnb.mixed.axis import Axis
from fastnb.mixed.columns.density import most_knots
from fastnb.mixed.columns.parts import CALENDAR

GRID_BYTES = 64  # for each class and cell of a grid from which a density or bins are derived
LEVEL_BYTES = 200  # for each class and bin, in all its views
MOMENT_BYTES = 64  # for each class of a Gaussian column
KNOT_BYTES = 40  # for each class and knot of a density, which takes several arrays


def least_file_size(memory: float) -> int:
    """The size from which a file may take this much memory."""
    return int(memory // FILE_RATIO) + 1 if memory > FREE_BYTES else 0


def memory_of(record: Record, model: Any) -> float:
    """The bytes of its tables and their weights. `model` has the record's parameters."""
    statistics, inner = record.section("statistics"), model._inner
    labels = statistics.section("labels") if model._is_multi_label else statistics
    n_classes = len(labels.floats("class_weights", None))
    if not model._is_multi_label:
        return _of_block(labels.section("block"), inner, n_classes)
    # Each label has the weights of its rows and of the rest.
    n_labels = max(n_classes, statistics.size("width", 1 << 31))
    weights = (1 + n_labels) * (_of_block(statistics.section("block"), inner, 2) + 64)
    return weights + _of_block(labels.section("block"), inner, n_labels)


def _of_block(block: Record, model: Any, n_classes: int) -> float:
    if (kind := model._kind) == "GaussianNB":  # every number is in the file
        return 0
    if kind == "MixedNB":
        kinds = enumerate(block.strings("kinds") or [])
        n_pairs = len(block.array("pairs", "iu", None, 2)) if block.has_array("pairs") else 0
        pairs = sum(_of_pair(block.section(f"pair{n}"), n_classes) for n in range(n_pairs))
        return pairs + sum(_of_column(block.section(str(at)), k, n_classes) for at, k in kinds)
    if kind == "CategoricalNB":
        n_columns = len(block.array("widths", "iu", None))
        least = _numbers(model.min_categories)
        asked = least.sum() * (n_columns if least.size == 1 else 1)
        return _of_table(block, n_classes, is_dense=True) + 8 * max(2, n_classes) * asked
    alpha = _numbers(getattr(model, "alpha", 1))
    has_dense_weights = (kind == "BernoulliNB" and alpha.size > 1) or (
        getattr(model, "norm", False) is True and not alpha.all()
    )
    return _of_table(block, n_classes, has_dense_weights)


def _of_column(column: Record, kind: str, n_classes: int) -> float:
    if kind in ("kernel", "bins"):
        n_cells = len(column.floats("grid/cells", None, signed=True))
        knots = KNOT_BYTES * most_knots(n_cells) if kind == "kernel" else 0
        return n_classes * max(GRID_BYTES * n_cells, knots)
    if kind in ("code", "date"):
        number, parts = column.section("number"), ["code"] if kind == "code" else CALENDAR
        size = 0 if number.is_empty() else _of_column(number, "levels", n_classes)
        return size + sum(
            _of_column(column.section(part), "categorical", n_classes) for part in parts
        )
    if kind == "levels":
        return n_classes * LEVEL_BYTES * len(Axis.read(column.section("0")).cells)
    if kind == "gaussian":  # its grid stays a list
        return n_classes * MOMENT_BYTES
    if kind in ("categorical", "text"):
        return _of_table(column, n_classes, is_dense=kind == "categorical")
    return 0


def _of_pair(pair: Record, n_classes: int) -> float:
    first, second = (len(Axis.read(pair.section(side)).cells) for side in "01")
    return 16 * max(2, n_classes) * first * second


def _of_table(block: Record, n_classes: int, is_dense: bool) -> int:
    table = block.section("table")
    n_columns = table.size("n_columns", (1 << 31) - 1)
    if is_dense or table.has_array("counts"):
        return 16 * max(2, n_classes) * n_columns
    return memory_when_loaded(n_classes, n_columns, len(table.floats("amounts", None)))[0]


def _numbers(parameter: Any) -> Any:
    """A wrong parameter is left to its own check."""
    try:
        return np.nan_to_num(np.asarray(parameter, np.float64)).clip(0, 1e18)
    except (TypeError, ValueError, OverflowError):
        return np.zeros(0)
