"""Each class's most informative terms, by chi-squared against the other classes."""

import numpy as np

from fastnb.engine.runtime.arrays import Codes, Floats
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
    commonest, chosen = np.argsort(-totals, kind="stable"), np.zeros(len(terms), bool)
    falling = -totals[commonest]
    for row in np.flatnonzero(sizes):
        cells = slice(counts.indptr[row], counts.indptr[row + 1])
        own = counts.indices[cells]
        rivals = commonest[
            : falling.searchsorted(falling[min(n + len(own), len(terms)) - 1], "right")
        ]
        tested = np.append(own, np.setdiff1d(rivals, own, assume_unique=True))
        gaps = -sizes[row] * totals[tested]
        gaps[: len(own)] += counts.data[cells] / whole
        spread = totals[tested] * (1 - is_presence * totals[tested])
        # Up to a factor of the class's. As float32, rounding in the counts breaks no tie.
        squares = np.divide(gaps**2, spread, out=np.zeros(len(gaps)), where=spread > 1e-15)
        squares = np.where(abs(gaps) > 1e-15, squares, 0).astype(np.float32)
        bar = np.partition(squares, -n)[-n]
        above, tied = tested[squares > bar], terms[tested[squares == bar]]
        vocabulary.sort(tied)
        chosen[above] = chosen[terms.searchsorted(tied[: n - len(above)])] = True
    return terms[chosen]
