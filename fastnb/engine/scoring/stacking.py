"""Scores a table's small lookup terms as one, and its quadratic terms as another.

A term has a cost for each row, which is several times that of one more column in it. A large term
stays apart, since copying it after each batch would cost more than the batch.
"""

from collections.abc import Sequence

import numpy as np

from fastnb.engine.inputs.frames import Columns
from fastnb.engine.runtime.arrays import dense_shape, huge_page_zeros
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.terms import Lookup, Quadratic, Term
from fastnb.kernels.read import Matrix

MOST_STACKED_CELLS = 1 << 14  # of one term's table
LARGEST_FACTOR = 1e6  # that can be folded into a curvature with no overflow


class Stacking:
    """`terms` are those to score: the ones that stay apart and count, then any stacks."""

    def __init__(self, terms: Sequence[Term], n_classes: int) -> None:
        counted = {i: term for i, term in enumerate(terms) if term.factor}
        small = {
            i: term for i, term in counted.items() if isinstance(term, Lookup) and _is_small(term)
        }
        veto = next(iter(small.values())).veto if small else 0.0
        small = {i: term for i, term in small.items() if term.veto == veto}
        self._stacked = list(small) if len(small) > 1 else []
        normal = {
            i: term
            for i, term in counted.items()
            if isinstance(term, Quadratic) and term.factor < LARGEST_FACTOR
        }
        self._joined = list(normal) if len(normal) > 1 else []
        self._apart = sorted(counted.keys() - self._stacked - set(self._joined))
        self.terms = [terms[i] for i in self._apart]
        if self._joined:
            self.terms.append(_join(list(normal.values())))
        if self._stacked:
            self.terms.append(stack(list(small.values()), n_classes))

    def inputs(self, matrices: Sequence[Matrix]) -> tuple[Matrix, ...]:
        """What each of `terms` reads, from what each of the given terms would."""
        apart = [matrices[i] for i in self._apart]
        if self._joined:
            frame = Columns([np.ascontiguousarray(matrices[i].source[:, 0]) for i in self._joined])
            apart.append(Matrix(frame, None, frame.arrays))
        if self._stacked:
            columns = np.concatenate([matrices[i].source for i in self._stacked])
            apart.append(Matrix(columns.reshape(len(self._stacked), -1).T))
        return tuple(apart)


def _is_small(term: Lookup) -> bool:
    return term.n_columns == 1 and not term.refuses_unseen and term.table.size <= MOST_STACKED_CELLS


def _join(terms: list[Quadratic]) -> Quadratic:
    """Each is of one column."""
    factors = np.array([term.factor for term in terms])
    centres, curvatures, heights = map(np.hstack, zip(*(term[:3] for term in terms), strict=True))
    intercept = np.min([term.intercept for term in terms], axis=0)
    return Quadratic(centres, curvatures * factors, heights * factors, intercept)


def stack(terms: list[Lookup], n_classes: int) -> Lookup:
    layout = CodeLayout(np.concatenate([term.layout.widths for term in terms]))
    veto, n_lanes = min(term.veto for term in terms), max(len(term.intercept) for term in terms)
    table = huge_page_zeros(*dense_shape(layout.size, n_classes, bool(veto)))
    for term, start in zip(terms, layout.zeros - 1, strict=True):
        lanes = table[start : start + term.layout.size, : len(term.intercept)]
        np.add(term.table[:, : len(term.intercept)], term.intercept, out=lanes)
        lanes[:, :n_classes] *= term.factor
        lanes[:, n_classes:] *= term.factor > 0
    return Lookup(table, layout, np.zeros(n_lanes), veto)
