"""For each fold, the statistics of all the other rows, without counting those again."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.arrays import Array, Floats, Indices, arranged
from fastnb.engine.journal import Journal
from fastnb.engine.labels import as_label_array, encode, listed, locate
from fastnb.engine.statistics import Statistics
from fastnb.evaluation.folds import deal
from fastnb.kernels.answer import Output
from fastnb.kernels.labels import group_rows
from fastnb.models import checks
from fastnb.models.base import NaiveBayes
from fastnb.models.state import Settings, State

FEW_FOLDS = 16  # up to this many are each counted once and kept


class Fold(NamedTuple):
    """It is valid until the next one is asked for."""

    rows: Indices
    X: Any
    training: Statistics  # its classes are positions among all the labels

    def answer(self, model: NaiveBayes, settings: Settings, output: Output) -> Array:
        try:
            return model._answer(model._derive(self.training, settings), self.X, output)
        except ValueError as error:
            error.add_note(f"This was in the held-out fold that starts at row {self.rows[0]}.")
            raise

    def widened(self, values: Floats, n_classes: int, fill: float = 0.0) -> Floats:
        """`values[..., class]`, with `fill` for the classes that the training rows lack."""
        if len(self.training.classes) == n_classes:
            return values
        sources = locate(self.training.classes, np.arange(n_classes))
        return np.where(sources < 0, fill, arranged(values.T, sources).T)


class Split:
    """Labelled rows in folds."""

    def __init__(
        self, model: Any, X: Any, y: Any, folds: Any, seed: int | None, sample_weight: Any
    ) -> None:
        if not isinstance(model, NaiveBayes):
            raise TypeError(f"model must be one of fastnb's, not a {type(model).__name__}.")
        self.X = model._rows(X)
        y, sample_weight = (list(v) if isinstance(v, Iterator) else v for v in (y, sample_weight))
        self.labels = checks.labels_of(type(model).__name__, y, sample_weight, self.X.n_rows)
        self.numbers = self._deal(folds, seed)
        self.n_folds = int(self.numbers.max()) + 1
        if self.n_folds < 2:
            raise ValueError("There must be two folds or more, and all the rows are in one.")
        order, ends = np.empty(self.X.n_rows, np.int32), np.zeros(self.n_folds, np.intp)
        group_rows(self.numbers, ends, order)
        self._order, self._bounds = order.astype(np.intp), np.append(0, ends)
        self._taken: dict[range, Any] = {}

    def _deal(self, folds: Any, seed: int | None) -> Array:
        classes, codes, _, _ = self.labels
        if isinstance(folds, str):
            if folds != "loo":
                raise ValueError(f"folds must be a number, 'loo' or a list, not {folds!r}.")
            numbers = np.arange(len(codes), dtype=np.int32)
        elif np.ndim(folds) == 0:
            return deal(self.labels, folds, seed, stacklevel=5)
        else:
            given = as_label_array(folds)
            if given.shape != codes.shape or given.dtype.kind not in "iu":
                raise ValueError(
                    f"folds must hold an integer for each of the {len(codes)} rows, and has "
                    f"{given.dtype} values in the shape {given.shape}."
                )
            numbers = encode(given).codes
        some_fold = np.empty(len(classes), np.int32)
        some_fold[codes] = numbers
        confined = np.bincount(codes, numbers != some_fold[codes]) == 0
        if confined.any() and numbers.any():
            warnings.warn(
                f"The classes {listed(classes[confined])} each lie in one fold, whose model never "
                "saw them, so their rows count as wrong.",
                stacklevel=4,
            )
        return numbers

    def _rows(self, folds: range) -> Indices:
        return self._order[self._bounds[folds.start] : self._bounds[folds.stop]]

    def _take(self, folds: range) -> Any:
        if folds not in self._taken:
            if self.n_folds > FEW_FOLDS:
                self._taken.clear()
            self._taken[folds] = self.X.take(self._rows(folds))
        return self._taken[folds]

    def _count(self, model: NaiveBayes, folds: range, state: State | None = None) -> Statistics:
        _, codes, weights, _ = self.labels
        rows = self._rows(folds)
        weights = None if weights is None else weights[rows]
        return model._count(self._take(folds), codes[rows], weights, state)[0]

    def folds(self, model: NaiveBayes) -> Iterator[Fold]:
        """`model` is settled, and says how to count."""
        _, codes, weights, _ = self.labels
        # A class whose rows weigh nothing is kept by a fit, and dropped by a subtraction.
        if model._forgets_exactly and (weights is None or weights.all()):
            trainings = self._by_subtracting(model)
        else:
            trainings = self._by_adding(model)
        try:
            for fold, training in trainings:
                if not training.class_weights.any():
                    raise ValueError("All the rows outside one fold have a sample_weight of zero.")
                yield Fold(self._rows(fold), self._take(fold), training)
        except ValueError:
            model._count(self.X, codes, weights, None)  # raises it with the caller's row number
            raise

    def _by_subtracting(self, model: NaiveBayes) -> Iterator[tuple[range, Statistics]]:
        state = State(*model._count(self.X, self.labels.codes, self.labels.weights, None))
        for number in range(self.n_folds):
            fold, journal = range(number, number + 1), Journal()
            state.statistics.add(self._count(model, fold, state), -1, journal)
            yield fold, state.statistics
            journal.roll_back()

    def _by_adding(self, model: NaiveBayes) -> Iterator[tuple[range, Statistics]]:
        """Subtracting would leave a fold's trace: its categories, its grid or its outliers' digits.

        So each half is handed the other half's sum, which takes two additions a fold.
        """

        @cache
        def total(folds: range) -> Statistics:
            if len(folds) == 1 or len(folds) > FEW_FOLDS:
                return self._count(model, folds)
            return _sum(*map(total, _halves(folds)))

        def descend(folds: range, outside: Statistics | None) -> Iterator[tuple[range, Statistics]]:
            left, right = _halves(folds)
            for own, other in ((left, right), (right, left)):
                training = total(other) if outside is None else _sum(outside, total(other))
                if len(own) == 1:
                    yield own, training
                else:
                    yield from descend(own, training)
            if len(folds) > FEW_FOLDS:
                total.cache_clear()

        return descend(range(self.n_folds), None)


def _halves(folds: range) -> tuple[range, range]:
    return folds[: len(folds) // 2], folds[len(folds) // 2 :]


def _sum(first: Statistics, second: Statistics) -> Statistics:
    total = first.copy()
    total.add(second, 1, Journal())
    return total
