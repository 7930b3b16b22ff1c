"""Tells the caller when a batch is unlike the rows that a model learnt from.

Each check looks at a bounded sample of the batch, so it costs a large job next to nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastnb.engine.inputs import faults
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.warn import a_few, warn
from fastnb.kernels.read import Matrix

LEAST_ROWS = 10  # fewer may well all be new, or far out
SAMPLED_ROWS, SAMPLED_CELLS = 256, 1 << 14
FAR = 10  # standard deviations of all the training rows
# A column has gone blank if it had the first share of its values in training, and now lacks the
# second. By chance that happens to ten rows once in 50 billion times.
FULL, BLANK = 0.95, 0.9
UNFAMILIAR = "unfamiliar"  # a topic of warnings

Spread = Callable[[], tuple[Floats, Floats]]  # each column's mean and standard deviation


def sampled_rows(n_rows: int, n_columns: int = 1) -> Array:
    n = min(n_rows, SAMPLED_ROWS, max(LEAST_ROWS, SAMPLED_CELLS // n_columns))
    return np.arange(n) * n_rows // n


def sample_of(matrix: Matrix) -> Any:
    """Evenly spaced rows, dense or sparse as the matrix is."""
    return matrix.source[sampled_rows(matrix.n_rows, 1 + matrix.n_stored // matrix.n_rows)]


def is_full(present: Any, total: Any) -> Any:
    """Of training columns, by the weight of their values and that of all the rows."""
    return (present > 0) & (present >= FULL * total)


def unseen_codes(matrix: Matrix, is_met: Sequence[Any], owner: str) -> Floats:
    """Of each column's codes that aren't missing, the share that `is_met[column]` lacks."""
    faults.check(matrix, owner, *faults.CODE_FAULTS)
    widths = np.array([len(met) for met in is_met])
    starts, is_unseen = np.cumsum(widths + 1) - widths - 1, [np.append(~m, True) for m in is_met]
    table, tally = np.concatenate(is_unseen), np.zeros((2, len(widths)))
    step = 1 + faults.CHUNK_CELLS // len(widths)
    for start in range(0, matrix.n_rows, step):
        rows = matrix.source[start : start + step]
        codes = np.asarray(rows.toarray() if matrix.is_sparse else rows, np.float64)
        is_present = ~np.isnan(codes)
        found = table[starts + np.fmin(codes, widths).astype(np.intp)] & is_present
        tally += found.sum(axis=0), is_present.sum(axis=0)
    return tally[0] / np.maximum(tally[1], 1)


def is_mostly_unseen(share: float, expected: Callable[[], float]) -> bool:
    """`expected` is the share that new rows like the training rows would have."""
    return share > 0.5 and share - expected() > max(0.25, (1 - expected()) / 2)


def warn_of_unseen(columns: Sequence[Any], what: str = "values") -> None:
    warn(
        f"Most {what} of {named_columns(columns)} are unseen: training never met them, so the "
        "model can't use them. Write them as the training data did, or train on rows like these.",
        (UNFAMILIAR, columns[0]),
    )


def warn_if_far(sample: Array, means: Floats, deviations: Floats, names: Sequence[Any]) -> None:
    """`sample` is rows by columns. A column that never varied has no scale to judge by."""
    is_far = abs(sample - means) > FAR * deviations
    if is_far.any() and (far := ((2 * is_far.sum(axis=0) > len(sample)) & (deviations > 0))).any():
        columns = chosen(names, far)
        warn(
            f"Most values of {named_columns(columns)} lie over {FAR} "
            "standard deviations from the training rows, so the answers rest on a distribution's "
            "far tail. Check the units and the columns' order, or train on rows like these.",
            (UNFAMILIAR, columns[0]),
        )


def warn_if_blank(is_missing: Array, was_full: Any, names: Sequence[Any]) -> None:
    """`is_missing` is sampled rows by columns, and `was_full` is what `is_full` said of those."""
    is_blank = (is_missing.sum(axis=0) >= BLANK * len(is_missing)) & was_full
    if len(is_missing) >= LEAST_ROWS and is_blank.any():
        columns = chosen(names, is_blank)
        warn(
            f"All or nearly all values of {named_columns(columns)} are missing, though the "
            "training rows had them, so the answers rest on the other columns alone. Check how the "
            "data was made, or train without what is no longer there.",
            (UNFAMILIAR, columns[0]),
        )


def chosen(names: Sequence[Any], mask: Any) -> list[Any]:
    return [names[j] for j in np.flatnonzero(mask).tolist()]


def named_columns(names: Sequence[Any]) -> str:
    return f"column{'s' * (len(names) > 1)} {a_few(names)}"
