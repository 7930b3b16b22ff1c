"""What the discrete distributions share: a count table, and a log table kept in step with it."""

import time
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, Indices, dense_shape, huge_page_zeros
from fastnb.engine.statistics.contrast import Contrast, log_ratio, times_seen
from fastnb.engine.statistics.forms import Marks, Triplets
from fastnb.engine.statistics.likelihood import Change, Likelihood
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CELLS_SHARE, CountTable
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Linear

COPY_SPEED = 4e9  # bytes a second

# For a class and some columns: its total, that of all classes, and that of alpha.
Trials = Callable[[int, Array], tuple[Any, Any, Any]]


class Alpha(NamedTuple):
    """Additive smoothing: one number, or one for each column."""

    values: Floats  # 0-D or 1-D
    total: float  # alpha itself, or the sum of a 1-D one
    has_zero: bool

    @classmethod
    def of(cls, alpha: Any) -> "Alpha":
        values = np.array(alpha, np.float64)
        if not values.ndim:  # reductions would be a tenth of a small fit
            return cls(values, float(values), float(values) == 0)
        return cls(values, float(values.sum()), bool(values.min() == 0))

    def each(self, n_columns: int) -> Floats:
        return np.broadcast_to(self.values, n_columns)

    def sum(self, n_columns: int) -> float:
        return self.total if self.values.ndim else self.total * n_columns


class LogCache:
    """Logarithms that are refreshed in place, and know which counts they are behind on."""

    def __init__(self, settings: Any, shape: tuple[int, ...], n_classes: int) -> None:
        self.settings, self.n_classes, self.vetoes = settings, n_classes, settings.alpha.has_zero
        self.n_lanes = n_classes * (2 if self.vetoes else 1)
        self.shape, self._values = shape, huge_page_zeros(*shape)
        self._lent: Callable[[], Floats | None] = lambda: None
        self.base, self.slope = np.zeros(self.n_lanes), np.zeros(n_classes)
        self.stale_classes = np.ones(n_classes, bool)
        self.stale_places: list[Marks] | None = None  # None: whole classes are stale
        self.n_stale = 0

    def note(self, rows: Indices, places: Marks | None) -> None:
        """These classes have changed, in these cells or throughout."""
        self.stale_classes[rows] = True
        if places is not None and self.stale_places is not None:
            self.stale_places.append(places)
            self.n_stale += len(places) + 16  # an empty list of places takes memory too
        if places is None or CELLS_SHARE * self.n_stale > self._values.size:
            self.stale_places = None

    def writable(self) -> Floats:
        """The table, once no prediction reads it. Rather than wait long, take a copy."""
        deadline = time.monotonic() + self._values.nbytes / COPY_SPEED
        while self._lent() is not None and time.monotonic() < deadline:
            time.sleep(5e-5)
        if self._lent() is not None:
            values = huge_page_zeros(*self._values.shape)
            values[:] = self._values
            self._values, self._lent = values, lambda: None
        return self._values

    def lend(self) -> Floats:
        """The refreshed table. It stays as it is for as long as this view of it lives."""
        self.stale_places, self.n_stale = [], 0
        self.stale_classes[:] = False
        if (view := self._lent()) is None:
            view = self._values.view()
            self._lent = weakref.ref(view)
        return view


class DiscreteLikelihood(Likelihood):
    """Its statistics are one table of counts."""

    def __init__(self, counted: CountTable | Triplets, n_columns: int) -> None:
        self.counted, self.n_columns = counted, n_columns
        self.logs: LogCache | None = None

    @property
    def table(self) -> CountTable:
        """The counts of a model. Only an increment may be triplets."""
        assert isinstance(self.counted, CountTable)
        return self.counted

    def add(self, other: Self, change: Change) -> None:
        self.add_counts(other.counted, change)

    def add_counts(self, counted: CountTable | Triplets, change: Change) -> None:
        places = self.table.add(counted, change)
        emptied = change.sign < 0 and not change.class_weights[change.rows].all()
        note = partial(self._note, change.rows, None if emptied else places)
        note()
        change.journal.on_undo(note)  # cross-validation scores before it undoes

    def _note(self, rows: Indices, places: Marks | None) -> None:
        if self.logs is not None:
            self.logs.note(rows, places)

    def log_table(self, settings: Any, shape: tuple[int, ...]) -> LogCache:
        """The log table for these settings and this shape, new if they are."""
        if self.logs is None or self.logs.settings is not settings or self.logs.shape != shape:
            self.logs = None  # free the old table first
            self.logs = LogCache(settings, shape, len(self.table.totals))
        return self.logs

    def dense_log_table(self, settings: Any, n_rows: int) -> LogCache:
        shape = dense_shape(n_rows, len(self.table.totals), settings.alpha.has_zero)
        return self.log_table(settings, shape)

    def word_term(self, settings: Any, class_weights: Floats, n_words: int) -> Linear:
        """The term, where all but `n_words` columns are empty and column 0 is any unseen word."""
        raise NotImplementedError

    def trials(self, alpha: Alpha, class_weights: Floats, n_words: int) -> Trials:
        """What the counts are shares of."""
        raise NotImplementedError

    def contrasts(self, settings: Any, class_weights: Floats, names: Names) -> list[Contrast]:
        return [self.word_contrast(settings, class_weights, names, self.n_columns)]

    def word_contrast(self, settings: Any, weights: Floats, names: Names, n_words: int) -> Contrast:
        """The contrast, where all but `n_words` columns are empty. `weights` are the classes'."""
        counts, alphas = self.table.triplets().by_class(), settings.alpha.each(self.n_columns)
        trials = self.trials(settings.alpha, weights, n_words)
        all_counts = self.table.column_totals()

        def of_class(row: int) -> tuple[Array, Floats, Floats]:
            cells = slice(counts.indptr[row], counts.indptr[row + 1])
            kept = counts.indices[cells] < self.n_columns
            columns, in_class = counts.indices[cells][kept], counts.data[cells][kept]
            total, all_total, all_alphas = trials(row, columns)
            others = (all_counts[columns], all_total, alphas[columns], all_alphas)
            return columns, log_ratio(in_class, total, *others), in_class

        return Contrast(of_class, names.__getitem__, times_seen(all_counts))

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.table.arranged(sources, factor), self.n_columns)

    def write(self, record: Record) -> None:
        self.table.write(record.section("table"))
