"""Each class's most informative terms, by chi-squared against the other classes."""

from functools import cache

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.engine.statistics.table import CountTable
from fastnb.kernels.text import Vocabulary


def most_informative(
    table: CountTable,
    vocabulary: Vocabulary,
    terms: Codes,
    sizes: Floats,
    n: int,
    is_presence: bool,
) -> Codes:
    """Among `terms`, for classes whose rows weigh `sizes`. Ties go to the first in the alphabet.

    A term's count in a class is tested against the class's share of the rows, and so is its absence
    if the counts are of presence. No term's test depends on which others there are.
    """
    if len(terms) <= n:
        return terms
    table = table.selected(terms, len(terms))
    counts, totals = table.triplets().by_class(), table.column_totals()
    totals, sizes, whole = totals / sizes.sum(), sizes / sizes.sum(), sizes.sum()
    # Of the terms that a class lacks, the commoner says more, so only those need a test.
    levels, chosen = -totals.astype(np.float32), np.zeros(len(terms), bool)
    commonest = np.argsort(levels, kind="stable")

    def in_alphabet(places: Array) -> Array:
        vocabulary.sort(ordered := terms[places])
        return terms.searchsorted(ordered)

    # Most terms may share a level, which is sorted once and not for each class.
    at_level = cache(lambda level: in_alphabet(np.flatnonzero(levels == level)))
    for row in np.flatnonzero(sizes):
        cells = slice(counts.indptr[row], counts.indptr[row + 1])
        present = counts.indices[cells]
        absent = np.setdiff1d(commonest[: n + len(present)], present, assume_unique=True)[:n]
        if len(absent):
            last = levels[absent[-1]]
            tied = np.setdiff1d(at_level(last)[: n + len(present)], present, assume_unique=True)
            absent = np.append(absent[levels[absent] < last], tied)
        tested = np.append(present, absent)
        gaps = -sizes[row] * totals[tested]
        gaps[: len(present)] += counts.data[cells] / whole
        spread = totals[tested] * (1 - is_presence * totals[tested])
        # Up to a factor of the class's. As float32, rounding in the counts breaks no tie.
        squares = np.divide(gaps**2, spread, out=np.zeros(len(gaps)), where=spread > 1e-15)
        squares = np.where(abs(gaps) > 1e-15, squares, 0).astype(np.float32)
        bar = np.partition(squares, -n)[-n]
        above, tied = tested[squares > bar], in_alphabet(tested[squares == bar])
        chosen[above] = chosen[tied[: n - len(above)]] = True
    return terms[chosen]
