"""Turns one column of a table into the numbers that its term reads."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastnb.engine.inputs import unfamiliar
from fastnb.engine.inputs.matrices import as_matrix
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.engine.weights.encoder import Encoder, Features, Names
from fastnb.kernels.count import find_bins
from fastnb.kernels.read import Matrix
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.values import Spellings, letters_of
from fastnb.text.lexicon import DOCUMENTS, Lexicon


def bins_of(values: Array, cuts: Floats) -> Codes:
    """A cut falls to its left, and a gap is -1."""
    return find_bins(
        values if values.dtype == np.int64 else values.astype(float, copy=False), cuts, -1
    )


class ColumnEncoder(Encoder):
    """However many numbers it makes of a cell, they are one feature."""

    def features(self, source: Column, names: Names, with_zeros: bool) -> Callable[[int], Features]:
        cells = super().features(source, names, with_zeros)
        return lambda row: cells(row)._replace(
            name=names.__getitem__, cell=lambda _: self.cell(source, row), are_one=True
        )

    def cell(self, source: Column, row: int) -> Any:
        return source.numbers()[row].item()


@dataclass
class Numbers(ColumnEncoder):
    """The numbers as they are or, given `cuts`, their bins. A cut falls to its left."""

    spread: tuple[Floats, Floats]  # the training values' mean and standard deviation
    cuts: Floats | None = None

    def encode(self, source: Column) -> Matrix:
        values = source.numbers()
        if self.cuts is None:
            return as_matrix(values[:, None])
        codes = bins_of(values, self.cuts)
        # The narrowest type: a long table's time goes to moving these codes.
        if codes[codes.argmin()] >= 0:  # `min` takes a short column five times as long
            return Matrix(codes.astype(np.min_scalar_type(len(self.cuts)))[:, None])
        return Matrix(np.where(codes < 0, np.float32(np.nan), codes.astype(np.float32))[:, None])

    def warn_if_unfamiliar(self, source: Column, matrix: Matrix, names: Names) -> None:
        if source.size >= unfamiliar.LEAST_ROWS:
            sample = source.numbers()[unfamiliar.sampled_rows(source.size), None]
            unfamiliar.warn_if_far(sample, *self.spread, names)


@dataclass
class Derived(ColumnEncoder):
    """What `derive` makes of each number. A missing one gives zeros."""

    derive: Callable[[Floats], Floats]

    def encode(self, source: Column) -> Matrix:
        values = source.numbers().astype(np.float64)
        is_missing = np.isnan(values)
        derived = self.derive(np.where(is_missing, 0, values))
        return Matrix(np.where(is_missing[:, None], 0.0, derived))


@dataclass
class Categories(ColumnEncoder):
    """The value whose key is term t of the column has the code t - 1.

    A declared value that no row has had gets `width` - 1, and any other unseen one `width`.
    """

    lexicon: Lexicon  # it may grow while this is in use
    declared: Collection[str]
    spellings: Spellings
    width: int
    refuses_unseen: bool

    can_be_unseen = True

    def __post_init__(self) -> None:
        lexicon = self.lexicon
        self._is_used = (lexicon.frequencies[: len(lexicon.terms), DOCUMENTS] > 0).tobytes()
        self.n_values = lexicon.n_used + self._numbers_of(self.declared).count(0)

    def _numbers_of(self, keys: Iterable[str]) -> list[int]:
        """Each key's term; 0 if no row had had it when the weights were made."""
        numbers, is_used = self.lexicon.terms.number_words(keys, False).tolist(), self._is_used
        return [term if term < len(is_used) and is_used[term] else 0 for term in numbers]

    def cell(self, source: Column, row: int) -> Any:
        return source.cell(row)

    def count_unseen(self, source: Column) -> tuple[int, int]:
        n_rows = np.bincount(source.categories[0], minlength=len(source.keys))
        codes = np.array(self.codes_of(source.keys))
        return n_rows[codes >= self.width - 1].sum(), n_rows[~np.isnan(codes)].sum()

    def codes_of(self, keys: list[str]) -> list[float]:
        return [
            number - 1 if number else self.width - (key in self.declared) if key else np.nan
            for number, key in zip(self._numbers_of(keys), keys, strict=True)
        ]

    def encode(self, source: Column) -> Matrix:
        codes, keys, learnt = source.categories[0], source.keys, self.spellings
        if self.n_values and source.sort != learnt.sort and not letters_of(keys) <= learnt.letters:
            source.require(learnt.sort)
        # The narrowest type that is exact: a long table's time goes to moving these codes.
        dtype, code_of = np.min_scalar_type(self.width), self.codes_of(keys)
        if code_of == list(range(len(keys))):  # as it usually is for declared values
            codes = codes.astype(dtype)
        else:
            dtype = dtype if all(keys) else np.promote_types(dtype, np.float32)
            codes = np.array(code_of, dtype).take(codes)
        if self.refuses_unseen and (is_unseen := codes == self.width).any():
            value = source.cell(row := int(is_unseen.argmax()))
            raise ValueError(f"row {row} has the unseen value {value!r}, and unseen='error'.")
        return Matrix(codes[:, None])

    def warn_if_unfamiliar(self, source: Column, matrix: Matrix, names: Names) -> None:
        if source.size < unfamiliar.LEAST_ROWS or not self.n_values:
            return
        sample = matrix.source.take(unfamiliar.sampled_rows(source.size))
        if not np.count_nonzero(is_unseen := sample == self.width):
            return
        n_present = np.count_nonzero(sample == sample)
        if n_present >= unfamiliar.LEAST_ROWS and unfamiliar.is_mostly_unseen(
            is_unseen.sum() / n_present, self.lexicon.novelty
        ):
            unfamiliar.warn_of_unseen(names)
