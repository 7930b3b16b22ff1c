"""Scores all Gaussian columns as one part, and all categorical ones as another.

A part has a cost for each row, which is several times that of one more column in it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastnb.engine.arrays import Floats
from fastnb.engine.block import Part
from fastnb.engine.categorical import CategoricalPart
from fastnb.engine.discrete import LogTable
from fastnb.engine.gaussian import GaussianPart
from fastnb.engine.slots import Slots
from fastnb.kernels.matrix import Matrix
from fastnb.mixed.base import OWNER, ColumnPart
from fastnb.mixed.column import Key
from fastnb.mixed.layout import Layout


def _stack_normals(parts: Sequence[GaussianPart], class_weights: Floats) -> Part:
    means = np.hstack([part.means for part in parts])
    return GaussianPart(OWNER, means, np.hstack([part.variances for part in parts]), class_weights)


def _stack_categories(parts: Sequence[CategoricalPart], class_weights: Floats) -> Part:
    first, slots = parts[0], Slots(np.concatenate([part.slots.widths for part in parts]))
    table = LogTable(None, slots.size, first.n_classes, bool(first.veto)).writable()
    tables = [part.table[: part.slots.size, : first.n_lanes] for part in parts]
    np.concatenate(tables, out=table[: slots.size, : first.n_lanes])
    return CategoricalPart(first.settings, slots, table, first.n_classes)


STACKS: dict[type, Any] = {GaussianPart: _stack_normals, CategoricalPart: _stack_categories}


class ColumnParts(list[Part]):
    """The parts that score a table. `by_key` has one for each column that isn't ignored."""

    def __init__(self, layout: Layout, by_key: dict[Key, ColumnPart], class_weights: Floats):
        self.layout, self.by_key = layout, by_key
        groups: dict[Any, list[Key]] = {}
        for key, part in by_key.items():
            groups.setdefault(type(part.inner) if type(part.inner) in STACKS else key, []).append(
                key
            )
        self._groups = list(groups.values())
        super().__init__(
            STACKS[group]([by_key[key].inner for key in keys], class_weights)
            if len(keys) > 1
            else by_key[keys[0]]
            for group, keys in groups.items()
        )

    def stacked(self, matrices: dict[Key, Matrix]) -> tuple[Matrix, ...]:
        """What each part reads, from what each column's own part would."""
        return tuple(
            Matrix(np.stack([matrices[key].source[:, 0] for key in keys]).T)
            if len(keys) > 1
            else matrices[keys[0]]
            for keys in self._groups
        )
