"""Encoders that take a matrix as it is, and warn where it is unlike the training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastnb.engine.inputs import unfamiliar
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.weights.encoder import Encoder, Names
from fastnb.kernels.read import Bounds, Matrix


@dataclass
class Cells(Encoder):
    """Of cells that may be missing. A batch is sampled only if a glance finds an unusual one."""

    was_full: Any  # in training: for each column, or one truth for all

    @cached_property
    def usual(self) -> Bounds:
        return Bounds()

    def warn_if_unfamiliar(self, source: Matrix, matrix: Matrix, names: Names) -> None:
        if matrix.whole is not None or self.usual.hold(matrix):
            return
        sample, columns = unfamiliar.sample_of(matrix), np.arange(matrix.n_columns)
        if matrix.is_sparse:  # a blank column is in one of the sample's first fifth
            first = sample[: 1 + sample.shape[0] // 5]
            columns = np.unique(first.indices[np.isnan(first.data)])
            sample, names = sample[:, columns].toarray(), [names[j] for j in columns.tolist()]
        else:
            self.warn_of_values(sample, names)
        was_full = np.broadcast_to(self.was_full, matrix.n_columns)[columns]
        unfamiliar.warn_if_blank(np.isnan(sample), was_full, names)

    def warn_of_values(self, sample: Array, names: Names) -> None:
        """Of some dense rows."""


@dataclass
class Measurements(Cells):
    spread: unfamiliar.Spread

    @cached_property
    def usual(self) -> Bounds:
        means, deviations = self.spread()
        reach = np.where(deviations > 0, unfamiliar.FAR * deviations, np.inf)
        return Bounds(means - reach, means + reach, False)

    def warn_of_values(self, sample: Array, names: Names) -> None:
        unfamiliar.warn_if_far(sample, *self.spread(), names)


@dataclass
class CategoryCodes(Cells):
    widths: Array

    @cached_property
    def usual(self) -> Bounds:
        return Bounds(np.zeros(len(self.widths)), self.widths - 1.0, True)

    def warn_of_values(self, sample: Array, names: Names) -> None:
        if (is_new := 2 * (sample >= self.widths).sum(axis=0) > len(sample)).any():
            unfamiliar.warn_of_unseen(unfamiliar.chosen(names, is_new))
