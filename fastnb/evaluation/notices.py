"""Signs in the rows that a report is too good to be true."""

from typing import Any

import numpy as np

from fastnb.display import shown
from fastnb.engine.inputs.matrices import is_sparse
from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.runtime.arrays import Array
from fastnb.evaluation.tuning.samples import sample_of
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.frame import as_frame
from fastnb.mixed.reading.ids import ID_NAME
from fastnb.mixed.reading.kinds import CATEGORY_KINDS
from fastnb.models import checks
from fastnb.models.copies import copies_in

MOST_ROWS, MOST_CELLS = 20_000, 1 << 22  # that are looked at
ENOUGH = 20  # rows or values, so that chance is no explanation
MOST_BINS, MOST_LEAKS = 100, 5
LEAST_AGREEMENT = 0.6  # of an id's rows: the share of the way from chance to always
LEAK = "If it is only known after the label, ignore it: the results are too good."


def notices_of(model: Any, X: Any, y: Any, groups: Any = None) -> list[str]:
    """A sentence for each column that alone gives the label away, and for a repeating id.

    The model says which columns are in use, and need not be fitted. Only dense rows with one
    label each are looked at.
    """
    if getattr(model, "_reads", "text") == "text" or model._is_multi_label or is_sparse(X):
        return []
    X, y, _ = labelled_in_memory(X, y, None)
    table, layout = as_frame(X, {}) if model._reads == "matrix" else model._read(X), None
    labels = checks.labels_of(type(model).__name__, y, None, table.n_rows)
    rows = sample_of(table.n_rows, None, min(MOST_ROWS, MOST_CELLS // table.n_columns))
    if model._reads == "table":
        if hasattr(model, "classes_"):
            layout = model._fitted_state().statistics.layout
        else:
            layout = model._count(table.take(rows), labels.codes[rows], None)[0].layout
        if (copies := copies_in(table.take(rows), layout)) is not None:
            rows = rows[np.unique(copies, return_index=True)[1]]  # they share a fold already
    present, truth = np.unique(labels.codes[rows], return_inverse=True)
    if len(rows) < 2 * ENOUGH or len(present) < 2:
        return []
    leaks, ids = [], []
    for at, key in enumerate(table.keys()):
        kind = layout.kinds.get(key, "ignore") if layout else "levels"
        try:
            column = table.column(at).take(rows)
            column = layout.read_column(key, column) if layout and kind != "ignore" else column
            is_number = kind not in ("ignore", "text", *CATEGORY_KINDS)
            values = column.numbers().astype(np.float64) if is_number else _codes(column)
        except ValueError:  # such as lists, which no model reads as values
            continue
        name, is_named = f"Column '{shown(key)}'", bool(ID_NAME.search(str(key)))
        may_be_id = kind not in ("text", "date") and not (values % 1 > 0).any()
        if may_be_id and (n_ids := _ids_in(values, truth, is_number and not is_named)):
            ids.append((is_named, kind == "ignore", not is_number, n_ids, name))
        elif kind != "ignore":
            cells = _binned(values, truth) if is_number else np.nan_to_num(values, nan=-1)
            classes = labels.classes[present]
            if how := _tells_all(cells, truth) or _tells_one(values, is_number, truth, classes):
                leaks.append(f"{name} {how}. {LEAK}")
    return leaks[:MOST_LEAKS] + [
        f"{name} repeats, and its rows share their labels, so a model may just recognise them. "
        "To see how it does on new ones, validate by that group (--group, or groups=)."
        for *_, name in sorted(ids)[-1:]
        if groups is None
    ]


def _codes(column: Column) -> Array:
    return np.where(column.missing(), np.nan, column.categories[0])


def _binned(values: Array, truth: Array) -> Array:
    """Each class gets as many bins, if it has five rows for each. Gaps get one of their own."""
    order, sizes = values.argsort(), np.bincount(truth)
    n_bins = max(min(MOST_BINS, len(truth) // ENOUGH), 4 * len(sizes))
    steps = np.floor((n_bins / len(sizes) / sizes).clip(max=1 / 5)[truth[order]].cumsum())
    edges = np.unique(values[order][np.diff(steps, prepend=0) > 0])
    return np.where(np.isnan(values), -1, edges.searchsorted(values))


def _tells_all(cells: Array, truth: Array) -> str:
    """Each row is given the label of most of the others in its cell."""
    cells, sizes = np.unique(cells, return_inverse=True)[1], np.bincount(truth)
    _, places, counts = np.unique(cells * len(sizes) + truth, False, True, True)
    alike, n_rows = counts[places] - 1, len(truth)
    is_right = alike > np.bincount(cells)[cells] - 1 - alike
    if (~is_right).sum() < min(0.04 * n_rows, (n_rows - sizes.max()) / 3):
        return f"alone gives the label of {is_right.mean():.0%} of the rows"
    # A rare class is outvoted by a few slips in the others, unless the classes weigh the same.
    weights = 1 / sizes[truth]
    is_right = 2 * alike * weights > np.bincount(cells, weights)[cells] - weights + 1e-9
    share = weights @ is_right / len(sizes)
    is_told = share >= 0.96 and ENOUGH <= sizes.min() < sizes.mean() / 4
    return f"alone gives the label of {share:.0%} of the rows of a class" * bool(is_told)


def _tells_one(values: Array, is_number: bool, truth: Array, classes: Array) -> str:
    """Whether most of one class, and next to nothing else, has a gap, a value or an amount."""
    sizes, is_gap = np.bincount(truth), np.isnan(values)
    marks = {"is empty": is_gap, "has a value": ~is_gap}
    if is_number and len(classes) == 2:  # among many, a feature of one class is ordinary
        marks["is not zero"] = ~is_gap & (values != 0)
    for mark, rows in marks.items():
        counts = np.bincount(truth[rows], minlength=len(sizes))
        top, n_rows = counts.argmax(), counts.sum()
        by_chance = n_rows * (1 - sizes[top] / len(truth))
        is_pure = by_chance >= ENOUGH and n_rows - counts[top] <= 0.03 * by_chance
        if is_pure and 3 * counts[top] >= sizes[top]:
            share = f"{counts[top] / n_rows:.0%} of the rows where it {mark}"
            return f"gives the label away: {share} are '{shown(classes.tolist()[top])}'"
    return ""


def _ids_in(values: Array, truth: Array, is_ordered: bool) -> int:
    """The number of values, if they are many and each one's rows share their labels.

    A measurement's rows do too, but no more than they share those of the next value.
    """
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(~np.isnan(values) & (ENOUGH * sizes[codes] <= len(values)))
    if is_ordered and 2 * len(rows) < len(values):  # such as an amount that is mostly zero
        return 0
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[values[rows].argsort(kind="stable")]
    is_same, agrees = np.diff(values[rows]) == 0, np.diff(truth[rows]) == 0
    if is_same.sum() < 2 * ENOUGH or (n_values := (~is_same).sum()) < max(ENOUGH, 3 * truth.max()):
        return 0
    chance = ((np.bincount(truth[rows]) / len(rows)) ** 2).sum()
    chance = max(chance, agrees[~is_same].mean() * is_ordered)
    by_chance = (1 - chance) * is_same.sum()  # pairs that would differ
    are_shared = (~agrees[is_same]).sum() <= (1 - LEAST_AGREEMENT) * by_chance
    return int(n_values) if are_shared and by_chance >= ENOUGH else 0
