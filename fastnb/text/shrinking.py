"""What a shrunk model keeps: the terms that say most for their bytes, and rounded numbers."""

import numpy as np
import scipy

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.table import CountTable

BITS = 3  # a count is then within an eighth of itself, which is less than its own noise
TERM_BYTES, CELL_BYTES = 6.0, 1.5  # about what they take in a compressed file


def worth(table: CountTable) -> Floats:
    """Each column's G statistic against the classes' shares of all counts, for a byte."""
    classes, columns, amounts, totals, n, _ = table.triplets()
    expected = table.column_totals()[columns] * (totals / (totals.sum() or 1))[classes]
    information = np.bincount(columns, scipy.special.rel_entr(amounts, expected), n)
    return information / (TERM_BYTES + CELL_BYTES * np.bincount(columns, minlength=n))


def rounded(values: Array) -> Array:
    """To their leading bits, so that they are narrow and compress well."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(np.ldexp(fractions, BITS)), exponents - BITS).astype(values.dtype)
