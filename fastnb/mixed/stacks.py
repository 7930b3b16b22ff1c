"""Scores all categorical and binned columns as one part.

A part has a cost for each row, which is several times that of one more column in it. Gaussian
columns stay apart and are read in place, since copying them together costs as much as it saves.
"""

import numpy as np

from fastnb.engine.distributions.categorical import CategoricalPart
from fastnb.engine.runtime.arrays import huge_page_zeros
from fastnb.engine.statistics.likelihood import Part
from fastnb.engine.weights.codes import Slots
from fastnb.engine.weights.tables import dense_shape
from fastnb.kernels.read.matrix import Matrix
from fastnb.mixed.columns.base import ColumnPart
from fastnb.mixed.frames.column import Key
from fastnb.mixed.layout import Layout


def _stack(parts: list[CategoricalPart]) -> Part:
    first, slots = parts[0], Slots(np.concatenate([part.slots.widths for part in parts]))
    table = huge_page_zeros(*dense_shape(slots.size, first.n_classes, bool(first.veto)))
    tables = [part.table[: part.slots.size, : first.n_lanes] for part in parts]
    np.concatenate(tables, out=table[: slots.size, : first.n_lanes])
    return CategoricalPart(first.settings, slots, table, first.n_classes)


class ColumnParts(list[Part]):
    """The parts that score a table. `by_key` has one for each column that isn't ignored."""

    def __init__(self, layout: Layout, by_key: dict[Key, ColumnPart]) -> None:
        self.layout, self.by_key = layout, by_key
        self._coded = {
            key: part.inner
            for key, part in by_key.items()
            if isinstance(part.inner, CategoricalPart)
        }
        super().__init__(part for key, part in by_key.items() if key not in self._coded)
        if self._coded:
            self.append(_stack(list(self._coded.values())))

    def stacked(self, matrices: dict[Key, Matrix]) -> tuple[Matrix, ...]:
        """What each part reads, from what each column's own part would."""
        apart = tuple(matrix for key, matrix in matrices.items() if key not in self._coded)
        codes = [matrices[key].source[:, 0] for key in self._coded]
        return (*apart, Matrix(np.stack(codes).T)) if codes else apart
