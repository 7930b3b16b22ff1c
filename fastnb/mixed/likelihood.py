"""The statistics of a whole table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.calibration.views import scores_of
from fastnb.engine.inputs import unfamiliar
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats, Indices, arranged
from fastnb.engine.statistics.calibration import WHOLE, Factors, View, ViewName
from fastnb.engine.statistics.contrast import Contrasts
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import Change, Judged, Likelihood, NotLearnt, Pruning
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term, Weights
from fastnb.mixed.columns.base import ColumnLikelihood, ColumnSettings
from fastnb.mixed.columns.lifts import COLUMN_VIEW
from fastnb.mixed.columns.registry import LIKELIHOODS
from fastnb.mixed.columns.words import WordsLikelihood
from fastnb.mixed.frames.column import Column, Key, Pair, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.layout import Layout
from fastnb.mixed.pairs import CHOSEN_VIEW, COUNTED_CELLS, MOST_CELLS, SCORED_CELLS, PairCounts
from fastnb.mixed.reading.kinds import CATEGORY_KINDS, Rules
from fastnb.mixed.reading.sample import are_few
from fastnb.mixed.widening import widened_to
from fastnb.text.encoder import TextSettings

T = TypeVar("T")

# Columns repeat each other, so until it is calibrated each of n counts as n to this power.
REDUNDANCY = -0.4
WORK_PER_CELL = 16
SHORT_TABLE = 20_000  # rows; below this a column's time goes to Python, which threads can't share


class MixedSettings(NamedTuple):
    column: ColumnSettings
    text: TextSettings
    named_texts: dict[Key, TextSettings]  # by name or position, as the user gave them
    pairs: tuple[Pair, ...] | None  # likewise; None if a fit chooses them
    column_weights: dict[Any, float]  # likewise
    rules: Rules

    def of(self, key: Key, kinds: dict[Key, str]) -> Any:
        """Those that one column reads."""
        if kinds[key] != "text":
            return self.column
        by_position = self.named_texts.get(list(kinds).index(key), self.text)
        return self.named_texts.get(key, by_position)


def each_term(
    table: Frame,
    layout: Layout,
    n_jobs: int | None,
    work: Callable[[Any, Any], T],
    terms: Sequence[Any],
) -> list[T]:
    """`work` on some columns, and then on some pairs. Threads take whole ones."""
    positions = table.positions(list(layout.kinds), layout.used())
    read: dict[Key, Column] = {}

    def column(key: Key) -> Column:
        return read.get(key) or read.setdefault(
            key, layout.read_column(key, table.column(positions[key]))
        )

    def run(key: Key | Pair) -> T:
        with naming(key):
            return work(key, tuple(map(column, key)) if isinstance(key, tuple) else column(key))

    n_cells = table.n_rows * len(terms) if table.n_rows >= SHORT_TABLE else 0
    return pool.apply(run, terms, pool.count_threads(n_jobs, WORK_PER_CELL * n_cells))


def count_pairs(batch: Batch[Frame], layout: Layout) -> dict[Pair, PairCounts]:
    def count(pair: Pair, columns: Any) -> PairCounts:
        labels, are_categories = batch.labels, [layout.kinds[key] in CATEGORY_KINDS for key in pair]
        if layout.chooses_pairs:
            return PairCounts.count(columns, are_categories, labels, SCORED_CELLS)
        is_whole = np.logical_and(*map(Column.has_value, columns, are_categories))
        if is_whole.any() and not is_whole.all():  # the other rows must not coarsen the cells
            rows = np.flatnonzero(is_whole)
            columns, labels = [column.take(rows) for column in columns], labels.take(rows)
        return PairCounts.count(columns, are_categories, labels, COUNTED_CELLS).require_small()

    counted = each_term(batch.rows, layout, batch.n_jobs, count, layout.pairs)
    return dict(zip(layout.pairs, counted, strict=True))


def _blanks(column: Column, kind: str, rows: Any = np.s_[:]) -> Array:
    """Whether each row says nothing: it is missing, or is a text without a character to read."""
    if kind != "text":
        return column.missing(rows)
    return np.array(column.corpus.blanks(np.arange(column.size)[rows]))


def warn_of_blanks(table: Frame, weights: Weights) -> None:
    """Of columns that training had, and that these rows lack. They must have been encoded."""
    if table.n_rows >= unfamiliar.LEAST_ROWS:
        kinds, terms = weights.layout.kinds, list[Any](weights.terms)
        used = zip(weights.layout.used(), terms, strict=False)
        keys = [key for key, term in used if term.encoder.was_full and term.factor]
        positions, rows = table.positions(list(kinds), keys), unfamiliar.sampled_rows(table.n_rows)
        columns = {
            key: weights.layout.read_column(key, table.column(positions[key])) for key in keys
        }
        blanks = [_blanks(columns[key], kinds[key], rows) for key in keys]
        unfamiliar.warn_if_blank(np.array(blanks).reshape(-1, len(rows)).T, True, keys)


def _with_few(layout: Layout, columns: dict[Key, ColumnLikelihood], filled: Floats) -> Layout:
    each = zip(columns.items(), filled.sum(axis=0).tolist(), strict=True)
    few = [key for (key, column), n_rows in each if are_few(column.n_exact_values(), n_rows)]
    return layout._replace(few=frozenset(few))


@dataclass(eq=False)
class MixedLikelihood(Likelihood):
    layout: Layout = field()  # which has no default here
    columns: dict[Key, ColumnLikelihood]  # those that aren't ignored
    pairs: dict[Pair, PairCounts]
    filled: Floats  # (n_classes, len(columns)): the weight of the rows that aren't blank
    settings: MixedSettings | None = None  # of a batch, which may widen a kind

    def __post_init__(self) -> None:
        self.n_columns = len(self.layout.kinds)

    @classmethod
    def count(cls, batch: Batch[Frame], settings: MixedSettings, layout: Layout) -> Self:
        batch = batch._replace(is_increment=False)  # a column may start its model's statistics
        kinds, labels, filled = layout.kinds, batch.labels, dict[Key, Array]()

        def count(key: Key, column: Column) -> Any:
            counted = LIKELIHOODS[kinds[key]].count(batch.of(column), settings.of(key, kinds))
            filled[key] = labels.class_weights
            if (is_blank := _blanks(column, kinds[key])).any():
                weights = ~is_blank if labels.weights is None else labels.weights * ~is_blank
                filled[key] = np.bincount(labels.codes, weights, batch.n_classes)
            return counted

        counted = each_term(batch.rows, layout, batch.n_jobs, count, layout.used())
        columns, pairs = dict(zip(layout.used(), counted, strict=True)), count_pairs(batch, layout)
        weights = np.array([filled[key] for key in columns]).T
        return cls(_with_few(layout, columns, weights), columns, pairs, weights, settings)

    def add(self, other: Self, change: Change) -> None:
        ours, theirs = (self.layout, self.columns), (other.layout, other.columns)
        layout, columns = widened_to(*ours, *theirs, other.settings, len(change.classes))
        their_layout, more = widened_to(*theirs, *ours, None, len(change.rows))
        layout = layout.joined(their_layout)
        sources = np.full(len(change.classes), -1)
        sources[change.rows] = np.arange(len(change.rows))
        for key in [key for key in columns if key not in other.layout.unsettled]:
            with naming(key):
                if key not in self.layout.unsettled:
                    columns[key].add(more[key], change)
                elif change.sign > 0:
                    columns[key] = more[key].arranged(sources)
                else:
                    raise NotLearnt("the model has no values")
        pairs = self._pairs_with(other, layout, change)
        filled = self._filled(columns)
        filled[change.rows] += change.sign * other._filled(columns)
        layout = _with_few(layout._replace(pairs=tuple(pairs)), columns, filled)
        change.journal.set(self, layout=layout, columns=columns, pairs=pairs, filled=filled.clip(0))

    def _filled(self, keys: Iterable[Key]) -> Floats:
        places = {key: place for place, key in enumerate(self.columns)}
        return self.filled.take([places[key] for key in keys], axis=1)

    def _pairs_with(self, other: Self, layout: Layout, change: Change) -> dict[Pair, PairCounts]:
        pairs = {}
        for pair in layout.pairs:
            with naming(pair):
                theirs = other.pairs.get(pair) or other.pairs[pair[::-1]].turned()
                counts = self.pairs[pair].added(theirs, change)
                if not layout.chooses_pairs:
                    pairs[pair] = counts.within(COUNTED_CELLS).require_small()
                elif (counts := counts.within(SCORED_CELLS)).n_weights() <= MOST_CELLS:
                    pairs[pair] = counts  # one that has outgrown the limit goes
        return pairs

    def with_pairs(self, chosen: dict[Pair, PairCounts]) -> Self:
        pairs = {pair: counts.within(SCORED_CELLS) for pair, counts in chosen.items()}
        return replace(self, layout=self.layout._replace(pairs=tuple(pairs)), pairs=pairs)

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        columns = {key: column.arranged(sources, factor) for key, column in self.columns.items()}
        pairs = {pair: counts.arranged(sources, factor) for pair, counts in self.pairs.items()}
        return type(self)(self.layout, columns, pairs, arranged(self.filled, sources) * factor)

    def of_classes(self, kept: Indices, class_weights: Floats) -> Self:
        columns = {key: old.of_classes(kept, class_weights) for key, old in self.columns.items()}
        pairs = {pair: counts.arranged(kept) for pair, counts in self.pairs.items()}
        return type(self)(self.layout, columns, pairs, self.filled[kept])

    def bound(self, settings: MixedSettings, journal: Journal) -> None:
        for key, column in self.columns.items() if settings.named_texts else ():
            column.bound(settings.of(key, self.layout.kinds), journal)

    def prune(self, settings: MixedSettings, pruning: Pruning, journal: Journal) -> None:
        if "text" not in self.layout.kinds.values():
            raise ValueError("The model has no column of text to prune.")
        self._each(settings, lambda _, column, given: column.prune(given, pruning, journal))

    def shrinker(self, settings: MixedSettings, class_weights: Floats) -> Callable[[int], Self]:
        if "text" not in self.layout.kinds.values():
            raise ValueError("The model has no column of text to shrink.")
        each = self._each(settings, lambda _, column, given: column.shrinker(given, class_weights))

        def shrunk(n_terms: int) -> Any:
            columns = dict(zip(self.columns, (make(n_terms) for make in each), strict=True))
            return replace(self, columns=columns)

        return shrunk

    def check_whole(self, settings: MixedSettings) -> None:
        """A text column may be wholly blank."""
        for key, column in self.columns.items():
            if isinstance(column, WordsLikelihood) and column.lexicon.n_used:
                with naming(key):
                    column.check_whole(settings.of(key, self.layout.kinds))

    def require_counted_by(self, settings: MixedSettings) -> None:
        if settings.pairs is not None:
            self.layout.require_pairs(self.layout.with_pairs(settings.pairs).pairs)
        self.layout.factors(settings.column_weights)

    def _each(self, settings: MixedSettings, work: Callable[[Key, Any, Any], T]) -> list[T]:
        """`work(key, likelihood, settings)` of each column."""
        results = []
        for key, column in self.columns.items():
            with naming(key):
                results.append(work(key, column, settings.of(key, self.layout.kinds)))
        return results

    def views(self, settings: MixedSettings) -> dict[ViewName, View]:
        scale, views = 1.0 if settings.rules.is_textbook else len(self.columns) ** REDUNDANCY, {}
        for key, column in self.columns.items():
            for name, view in column.views(settings.of(key, self.layout.kinds)).items():
                views[key, name] = view._replace(fixed=scale * view.fixed)
        of_pairs = CHOSEN_VIEW if self.layout.chooses_pairs else COLUMN_VIEW._replace(fixed=scale)
        return views | {(pair, WHOLE): of_pairs for pair in self.pairs}

    def view_scores(
        self, settings: MixedSettings, judged: Judged, of_pairs: bool = False
    ) -> Scores:
        """A term that the user has silenced has none, so that the others make up for it."""

        def score(key: Any, source: Any) -> Scores:
            if isinstance(key, tuple):
                return {(key, WHOLE): self.pairs[key].scores(source, judged)}
            given, rows = settings.of(key, self.layout.kinds), judged.batch.of(source)
            scores = scores_of(self.columns[key], given, judged._replace(batch=rows))
            return {(key, name): each for name, each in scores.items()}

        weighed = zip(
            self.layout.terms(), self.layout.factors(settings.column_weights), strict=True
        )
        terms = [
            term for term, weight in weighed if weight and (term in self.pairs or not of_pairs)
        ]
        each = each_term(judged.batch.rows, self.layout, 1, score, terms)
        return {name: view for scores in each for name, view in scores.items()}

    def terms(self, settings: MixedSettings, class_weights: Floats) -> list[Term]:
        return self.weighted_terms(
            settings, class_weights, dict.fromkeys(self.views(settings), 1.0)
        )

    def weighted_terms(
        self, settings: MixedSettings, class_weights: Floats, factors: Factors
    ) -> list[Term]:
        """One for each column that isn't ignored, in order, and then one for each pair."""

        def term_of(key: Key, column: ColumnLikelihood, given: Any) -> Any:
            of_views = {name: factors[key, name] for name in column.views(given)}
            return column.weighted_terms(given, class_weights, of_views)[0]

        terms = self._each(settings, term_of)
        are_full = unfamiliar.is_full(self.filled.sum(axis=0), class_weights.sum())
        for term, is_full in zip(terms, are_full, strict=True):
            term.encoder.was_full = is_full  # for `warn_of_blanks`
        for pair, counts in self.pairs.items():
            terms.append(counts.term()._replace(factor=max(0.0, factors[pair, WHOLE])))
        each = zip(terms, self.layout.factors(settings.column_weights), strict=True)
        return [term._replace(factor=term.factor * weight) for term, weight in each]

    def lines(self, settings: MixedSettings, class_weights: Floats) -> dict[Any, Any]:
        """Each term's frequency table and likelihood table."""
        each = self._each(settings, lambda _, column, given: column.lines(given, class_weights))
        for pair, counts in self.pairs.items():
            each.append(counts.lines([self.columns[key].value_of for key in pair]))
        return dict(zip(self.layout.terms(), each, strict=True))

    def shown_weights(
        self, settings: MixedSettings, class_weights: Floats, factors: Factors
    ) -> dict[Any, float]:
        """How many times each term counts the log likelihoods of `lines`."""

        def of_column(key: Key, column: ColumnLikelihood, given: Any) -> float:
            of_views = {name: factors[key, name] for name in column.views(given)}
            return column.shown_weight(given, class_weights, of_views)

        fitted = self._each(settings, of_column) + [factors[pair, WHOLE] for pair in self.pairs]
        weights = np.multiply(fitted, self.layout.factors(settings.column_weights))
        return dict(zip(self.layout.terms(), weights.tolist(), strict=True))

    def contrasts(self, settings: MixedSettings, class_weights: Floats, names: Names) -> Contrasts:
        each = self._each(
            settings, lambda key, column, given: column.contrasts(given, class_weights, [key])
        )
        weighed = zip(each, self.layout.factors(settings.column_weights), strict=False)
        return [one.times(factor) for contrasts, factor in weighed for one in contrasts if factor]

    def write(self, record: Record) -> None:
        self.layout.write(record)
        record.put(filled=self.filled.copy())
        for position, key in enumerate(self.layout.kinds):
            if key in self.columns:
                self.columns[key].write(record.section(str(position)))
        for number, counts in enumerate(self.pairs.values()):
            counts.write(record.section(f"pair{number}"))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        layout = Layout.read(record)
        columns = {
            key: LIKELIHOODS[kind].read(record.section(str(position)), n_classes)
            for position, (key, kind) in enumerate(layout.kinds.items())
            if kind != "ignore"
        }
        pairs = {
            pair: PairCounts.read(record.section(f"pair{number}"), n_classes, 2).require_small()
            for number, pair in enumerate(layout.pairs)
        }
        for pair, counts in pairs.items():
            for key, axis in zip(pair, counts.axes, strict=True):
                fits = (axis.bits is None) == (layout.kinds[key] in CATEGORY_KINDS)
                record.require(fits or not len(axis.cells), "pairs", "don't fit their columns")
        filled = record.floats("filled", n_classes, len(columns))
        return cls(_with_few(layout, columns, filled), columns, pairs, filled)
