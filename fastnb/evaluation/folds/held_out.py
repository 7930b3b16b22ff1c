"""The fold loop: scores each fold's rows with a model of the other rows' statistics."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import scipy

from fastnb.engine.calibration.sample import Sample
from fastnb.engine.distributions.multinomial import MultinomialSettings
from fastnb.engine.inputs.faults import CHUNK_CELLS
from fastnb.engine.inputs.spelling import doubts_of_labels
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import warn
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.evaluation.folds.dealing import dealt, in_order_of, numbers_of
from fastnb.evaluation.folds.leave_one_out import CLOSED_FORMS, has_closed_form, left_out_scores
from fastnb.evaluation.folds.periods import periods_of, read_times
from fastnb.kernels.read import Matrix
from fastnb.kernels.score import Output
from fastnb.models import checks
from fastnb.models.copies import copies_for
from fastnb.models.settings import Rule, Settings
from fastnb.models.state import State
from fastnb.parameters import is_integer

FEW_FOLDS = 16  # up to this many keep their rows, since documents remember how they were cut
MOST_CALIBRATIONS = 20  # more folds than this share them
# Of float64's 16 digits, a subtraction across such a span leaves the smaller part 10, or 7.
WEIGHT_SPAN = 1e6  # of the rows' weights
AMOUNT_SPAN = 1e9  # of the cells times those weights

Group = tuple[int, ...]  # of folds
Trainings = Iterator[tuple[Group, Statistics]]  # each is valid until the next is asked for


class Answers(NamedTuple):
    """What a model of the other folds says of one fold's rows, over all the labels' classes."""

    rows: Indices
    logs: Floats  # of the probabilities; of the odds, for several labels a row
    class_weights: Floats  # of its training rows; a row for each fold, if there are several
    predicted: Array | None = None  # if the model decides in its own way; -1 for the fallback
    named: Array | None = None  # the same as paths, if it has a lineage; None for the fallback


def widened(values: Floats, known: Array, n_classes: int, absent: float = 0.0) -> Floats:
    """From a model's classes along the last axis to all, among which those are at `known`."""
    if np.array_equal(known, np.arange(n_classes)):
        return values
    wide = np.full((*np.shape(values)[:-1], n_classes), absent)
    wide[..., known] = values
    return wide


def counting_alike(models: list[Any]) -> list[list[int]]:
    """The positions of settled models, in groups that can share their statistics."""
    ways = [model._counting() for model in models]
    firsts = [ways.index(way) for way in ways]
    return [[i for i, first in enumerate(firsts) if first == at] for at in sorted(set(firsts))]


class Folds(ABC):
    """Labelled rows in folds. `numbers` has each row's fold."""

    X: Any  # as it was read

    def __init__(
        self,
        model: Any,
        n_rows: int,
        y: Any,
        folds: Any,
        seed: int | None,
        sample_weight: Any,
        groups: Any = None,
        *,
        time: Any = None,
    ) -> None:
        y, sample_weight = (list(v) if isinstance(v, Iterator) else v for v in (y, sample_weight))
        self.labels = checks.labels_of(type(model).__name__, y, sample_weight, n_rows)
        if not self.labels.class_weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        for topic, message in doubts_of_labels(self.labels.classes).items():
            warn(message, topic)
        self.truth: Array = self.labels.codes
        self.weights = np.ones(n_rows) if self.labels.weights is None else self.labels.weights
        self.judged = self.weights  # the rows' weights in a measure
        self.is_timed = time is not None  # then fold 0 is only trained on
        self.spelling: dict[str, str] = {}  # parameters for each fold's model
        self._are_dealt = is_integer(folds) and not self.is_timed
        if self.is_timed:
            moments, day = read_times(time, n_rows, getattr(model._inner, "date_format", None))
            self.numbers = periods_of(moments, folds, groups)
            if day and model._reads == "table":  # the first days alone may be read in two ways
                self.spelling = {"date_format": day}
            self.judged = self.weights * (self.numbers > 0)
        else:
            self.numbers = numbers_of(self.truth, folds, seed, groups, lambda: self._copies(model))
        self._are_copies = isinstance(folds, str) and groups is None  # the rows of each fold
        self._order = in_order_of(self.numbers)
        self._bounds = np.append(0, np.bincount(self.numbers).cumsum())
        self.n_folds, self.n_classes = len(self._bounds) - 1, len(self.labels.classes)

    def _copies(self, model: Any) -> Codes | None:
        return copies_for(model, self.X)

    @abstractmethod
    def answers(self, models: list[Any]) -> Iterator[tuple[int, Answers]]:
        """Each fold's answers from each unfitted model, after that model's position."""

    def judge_only(self, n_rows: int) -> None:
        """From now on, a calibrated model may skip the folds past the first so many rows.

        Folds that the user gave may be unlike each other, so all of those are judged.
        """
        if self._are_dealt:
            sizes = np.bincount(self.numbers, self.weights > 0)
            self.judged = self.weights * (sizes.cumsum() - sizes < n_rows)[self.numbers]

    @cached_property
    def y(self) -> Any:
        """The labels, in a form that a fit can read many times."""
        return self.labels.classes[self.labels.codes]

    def weighted(self, rows: Any = np.s_[:]) -> dict[str, Any]:
        """For a fit on these rows, by a subclass that may take no weights."""
        return {} if self.labels.weights is None else {"sample_weight": self.weights[rows]}

    def rows(self, folds: Group) -> Indices:
        return np.concatenate([self._order[self._bounds[n] : self._bounds[n + 1]] for n in folds])

    def training_rows(self, folds: Group) -> Indices:
        """Those that a model of these folds may learn from, in their own order."""
        if self.is_timed:
            return np.flatnonzero(self.numbers < min(folds))
        return np.flatnonzero(~np.isin(self.numbers, folds))

    @property
    def scored(self) -> Any:
        """An index of the rows that get answers."""
        return np.flatnonzero(self.numbers) if self.is_timed else np.s_[:]


class CountedFolds(Folds):
    """It puts each fold's model together from statistics."""

    def __init__(self, model: Any, X: Any, *others: Any) -> None:
        self.X = model._read(X)
        super().__init__(model, self.X.n_rows, *others)
        self._taken: dict[Group, Any] = {}

    def answers(self, models: list[Any]) -> Iterator[tuple[int, Answers]]:
        models = [model._settled(self.X) for model in models]
        for alike in counting_alike(models):
            settings = {i: self._settings_of(models[i]) for i in alike}
            model, scale = models[alike[0]], self._subtraction_scale(settings[alike[0]])
            if (self._are_copies or self.n_folds == self.X.n_rows) and model._kind in CLOSED_FORMS:
                whole, mixed = self._count_all(model).statistics, self._of_several_classes()
                for i in alike:
                    if has_closed_form(whole, settings[i], scale) and not (mixed and scale):
                        given = settings.pop(i)
                        yield i, self._in_closed_form(whole, given, mixed)
                        for training in self._by_subtracting(model, mixed, None) if mixed else ():
                            yield i, self._scored(models[i], given, *training)
            if model._counting().calibrates:
                found = self._calibrated({i: models[i] for i in alike}, scale)
            else:
                every = (
                    self._trainings(model, scale, tuple(range(self.n_folds))) if settings else ()
                )
                found = ((i, *training) for training in every for i in settings)
            for i, fold, others in found:
                if not others.class_weights.any():
                    raise ValueError("All the rows outside one fold have a sample_weight of zero.")
                yield i, self._scored(models[i], settings[i], fold, others)

    def _calibrated(
        self, models: dict[int, Any], scale: float
    ) -> Iterator[tuple[int, Group, Statistics]]:
        """A group of folds gets the calibration and pairs of a fit on the rows outside it."""
        first = next(iter(models.values()))
        for group in self._groups():
            if self.judged is not self.weights and not self.judged[self.rows(group)].any():
                continue
            rows, sample = self.training_rows(group), first._new_sample()
            counted = self._count(first, self.X.take(rows), rows, None, sample)
            for i, model in models.items():
                outside = counted.copy_with(counted.likelihood)
                model._calibrate(outside, model._settings(counted.n_columns), sample, None)
                for fold, others in self._trainings(model, scale, group, State(outside)):
                    yield i, fold, others

    def _groups(self) -> list[Group]:
        """Dealt by the class of a fold's first row, so that sorted rows spread over them all."""
        n_groups = min(self.n_folds, MOST_CALIBRATIONS)
        numbers = dealt(self.truth[self._order[self._bounds[:-1]]], n_groups, 0)
        return sorted(tuple(np.flatnonzero(numbers == n).tolist()) for n in range(n_groups))

    def _settings_of(self, model: Any) -> Settings:
        """For statistics whose classes are numbers. The rule comes after, on the probabilities."""
        settings = model._settings(getattr(self.X, "n_columns", 1))
        settings.check_classes(classes := self.labels.classes)
        return settings._replace(prior=settings.prior.for_classes(classes), rule=Rule())

    def _subtraction_scale(self, settings: Settings) -> float:
        """The size below which taking rows away may spoil a count: 0 unless some dwarf others.

        A class whose rows weigh nothing is kept by a fit and dropped by a subtraction, so a weight
        of zero spoils everything.
        """
        light, heavy = float(self.weights.min()), float(self.weights.max())
        counts_cells = isinstance(settings.likelihood, MultinomialSettings)  # as they are
        least, largest = _extremes(self.X) if counts_cells else (1.0, 1.0)
        spans = (light, heavy / WEIGHT_SPAN), (light * least, heavy * largest / AMOUNT_SPAN)
        return max(scale * (scale > smallest) for smallest, scale in spans) if light else np.inf

    def _of_several_classes(self) -> Group:
        firsts = self.truth[self._order[self._bounds[:-1]]]
        return tuple(np.unique(self.numbers[self.truth != firsts[self.numbers]]).tolist())

    def _in_closed_form(self, whole: Statistics, settings: Settings, but: Group) -> Answers:
        """Of folds that are each one row, or its copies in one class."""
        codes = self.truth
        weights: Array = np.bincount(self.numbers, self.weights)[self.numbers]
        if but:
            weights = np.where(np.isin(self.numbers, but), self.weights, weights)
        trained_on = np.tile(self.labels.class_weights, (self.n_folds, 1))
        trained_on[self.numbers, codes] -= weights
        scores = left_out_scores(whole, settings, self.X, codes, weights)
        # Its class goes with such a fold.
        alone = np.flatnonzero(np.bincount(codes)[codes] == np.diff(self._bounds)[self.numbers])
        scores[alone, codes[alone]] = -np.inf
        scores -= scores.max(axis=1, keepdims=True)  # or a low temperature would overflow them all
        logs = scipy.special.log_softmax(scores / settings.temperature, axis=1)
        rows = self.training_rows(but)
        return Answers(rows, logs[rows], np.delete(trained_on, but, axis=0))

    def _scored(self, model: Any, settings: Settings, fold: Group, others: Statistics) -> Answers:
        X, rows, known, n = self._take(fold), self.rows(fold), others.classes, self.n_classes
        try:
            scorer = settings._replace(prior=settings.prior.among(known, n)).scorer(others)
            logs, ruled_out = scorer.score(model._encode(X, scorer), Output.LOG_PROBABILITIES)
            if ruled_out >= 0:  # of a prediction's warnings, only this one is of use here
                model._answer(X.take(np.array([ruled_out])), Output.LABELS, scorer=scorer)
        except ValueError as error:
            error.add_note(f"This was in the held-out fold that starts at row {rows[0]}.")
            raise
        class_weights = widened(others.class_weights, known, n)
        return Answers(rows, widened(logs, known, n, -np.inf), class_weights)

    def _trainings(
        self, model: Any, subtraction_scale: float, folds: Group, outside: State | None = None
    ) -> Trainings:
        """`model` is settled, and says how to count. `outside` has the rows of any other folds."""
        if outside and len(folds) == 1:
            return iter([(folds, outside.statistics)])
        if model._counting().subtracts_exactly and not subtraction_scale:
            return self._by_subtracting(model, folds, outside)
        return self._by_adding(model, folds, outside)

    def _by_subtracting(self, model: Any, folds: Group, outside: State | None) -> Trainings:
        """Each fold is taken away in place and put back, which costs only what its rows do."""
        if outside is None:
            whole = self._count_all(model)
        else:
            whole = State(_sum(outside.statistics, self._count_folds(model, folds, outside)))
        for number in folds:
            fold, journal = (number,), Journal()
            whole.statistics.add(self._count_folds(model, fold, whole), -1, journal)
            yield fold, whole.statistics
            journal.roll_back()

    def _by_adding(self, model: Any, folds: Group, onto: State | None) -> Trainings:
        """Where subtracting would leave a fold's trace: its categories, grid or outliers' digits.

        Each half of the folds gets the statistics of the other half and of all that lie outside.
        A few folds are counted only once, unless they are sparse: those tables dwarf their rows.
        """
        keeps_folds = self.n_folds <= FEW_FOLDS and not getattr(self.X, "is_sparse", False)

        @lru_cache(None if keeps_folds else 0)
        def total(folds: Group) -> Statistics:
            if keeps_folds and len(folds) > 1:
                return _sum(*map(total, _halves(folds)))
            return self._count_folds(model, folds, onto)

        def descend(folds: Group, outside: Statistics | None) -> Trainings:
            for half, other in permutations(_halves(folds)):
                rest = total(other) if outside is None else _sum(outside, total(other))
                yield from [(half, rest)] if len(half) == 1 else descend(half, rest)

        return descend(folds, onto.statistics if onto else None)

    def _count_all(self, model: Any) -> State:
        return State(*model._count(self.X, self.labels.codes, self.labels.weights, None))

    def _count_folds(self, model: Any, folds: Group, onto: State | None) -> Statistics:
        return self._count(model, self._take(folds), self.rows(folds), onto)

    def _count(
        self, model: Any, X: Any, rows: Indices, onto: State | None, sample: Sample | None = None
    ) -> Statistics:
        weights = self.weighted(rows).get("sample_weight")
        try:
            return model._count(X, self.truth[rows], weights, onto, sample)[0]
        except ValueError:
            self._count_all(model)  # raises it with the caller's row number
            raise

    def _take(self, folds: Group) -> Any:
        if len(folds) > 1 or self.n_folds > FEW_FOLDS:
            return self.X.take(self.rows(folds))
        if folds not in self._taken:
            self._taken[folds] = self.X.take(self.rows(folds))
        return self._taken[folds]


def _halves(folds: Group) -> tuple[Group, Group]:
    return folds[: len(folds) // 2], folds[len(folds) // 2 :]


def _sum(first: Statistics, second: Statistics) -> Statistics:
    total = first.copy()
    total.add(second, 1, Journal())
    return total


def _extremes(X: Matrix) -> tuple[float, float]:
    """The least cell above 0, and the largest. A bad cell is left for counting to name."""
    cells = X.source.data if X.is_sparse else X.source
    step, least, largest = 1 + CHUNK_CELLS // (1 if X.is_sparse else X.n_columns), np.inf, 0.0
    for start in range(0, cells.shape[0], step):
        chunk = cells[start : start + step]
        if (top := chunk.max()) > 0:
            least = min(least, float(np.where(chunk > 0, chunk, top).min()))
            largest = max(largest, float(top))
    return least, largest
