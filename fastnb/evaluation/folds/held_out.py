"""For each fold, the statistics of all the other rows, without counting those again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.distributions.multinomial import MultinomialSettings
from fastnb.engine.inputs.spelling import doubts_of_labels
from fastnb.engine.runtime.arrays import Array, Floats, Indices, arranged
from fastnb.engine.runtime.warn import warn
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.evaluation.folds.counted import Deal
from fastnb.evaluation.folds.dealing import numbers_of
from fastnb.evaluation.folds.dense import count_apart
from fastnb.evaluation.folds.leave_one_out import has_closed_form, left_out_scores
from fastnb.evaluation.folds.sparse import sparse_questions
from fastnb.evaluation.folds.subtracting import can_subtract, least_safe_alpha
from fastnb.evaluation.folds.text import text_questions
from fastnb.evaluation.softmax import softmax
from fastnb.kernels.read import group_rows
from fastnb.kernels.score import Output
from fastnb.models import checks, internals
from fastnb.models.base import NaiveBayes
from fastnb.models.rules import Prior, Rule
from fastnb.models.settings import Settings
from fastnb.models.state import State
from fastnb.text.corpus import Corpus

FEW_FOLDS = 16  # up to this many are each counted once and kept


TINY = 1e-300  # a smaller probability has lost digits, or all of them


LogsIf = Callable[[Floats], bool]  # given probabilities, whether their logarithms are wanted too


def underflow(probabilities: Floats) -> bool:
    return bool(probabilities.min(initial=1) < TINY)


class Answers(NamedTuple):
    """What a model of the other folds says of one fold's rows, or each such model of its own."""

    rows: Any  # their positions
    known: Array  # its classes, as positions among all the labels
    class_weights: Floats  # a row of them for each fold, if there are several
    probabilities: Floats
    logs: Floats | None  # of the probabilities
    predicted: Array | None = None  # if not just the likeliest; -1 for the fallback

    def widened(self, n_classes: int) -> "Answers":
        """With a probability of zero for the classes that the model lacks."""
        everyone, sources = np.arange(n_classes), np.full(n_classes, -1)
        if np.array_equal(self.known, everyone):
            return self
        sources[self.known] = np.arange(len(self.known))
        return Answers(
            self.rows,
            everyone,
            arranged(self.class_weights, sources),
            arranged(self.probabilities.T, sources).T,
            None if self.logs is None else np.where(sources < 0, -np.inf, self.logs[:, sources]),
            None if self.predicted is None else np.append(self.known, -1)[self.predicted],
        )


class Folds(ABC):
    """Labelled rows in folds."""

    X: Any

    def __init__(
        self, model: Any, n_rows: int, y: Any, folds: Any, seed: int | None, sample_weight: Any
    ) -> None:
        y, sample_weight = (list(v) if isinstance(v, Iterator) else v for v in (y, sample_weight))
        self.labels = checks.labels_of(type(model).__name__, y, sample_weight, n_rows)
        for topic, message in doubts_of_labels(self.labels.classes).items():
            warn(message, topic)
        self.numbers = numbers_of(self.labels, folds, seed)
        self.n_folds = int(self.numbers.max()) + 1
        order, ends = np.empty(n_rows, np.int32), np.zeros(self.n_folds, np.intp)
        group_rows(self.numbers, ends, order)
        self.deal = Deal(self.numbers, order.astype(np.intp), np.append(0, ends))

    @abstractmethod
    def answers(self, models: list[Any], logs_if: LogsIf) -> Iterator[tuple[int, Answers]]:
        """Each fold's answers from each unfitted model, after that model's position."""

    def rows(self, folds: range) -> Indices:
        return self.deal.rows(folds.start, folds.stop)


class CountedFolds(Folds):
    """It puts each fold's model together from statistics."""

    def __init__(self, model: Any, X: Any, *others: Any) -> None:
        self.X = internals.rows_of(model, X)
        super().__init__(model, self.X.n_rows, *others)
        self._taken: dict[range, Any] = {}
        # Set to {} to keep each way of counting's fold models, for a search that comes back.
        self.kept: dict[str, list[tuple[range, Statistics]]] | None = None
        self._expects_logs = False  # whether the last fold's were wanted
        self._safe_alpha: float | None = None

    def answers(self, models: list[Any], logs_if: LogsIf) -> Iterator[tuple[int, Answers]]:
        self._expects_logs = False
        settled = [internals.settled(model, self.X) for model in models]
        ways = [internals.way_of_counting(model) for model in settled]
        for first in sorted(set(map(ways.index, ways))):  # those that count alike share the counts
            group = [i for i, way in enumerate(ways) if way == ways[first]]
            is_matrix = internals.counts_a_matrix(settled[first])
            if is_matrix and self.n_folds == self.X.n_rows:
                group = yield from self._in_closed_form(settled, group, logs_if)
            elif (is_matrix and self.X.is_sparse) or isinstance(self.X, Corpus):
                group = yield from self._by_cells(settled, group, logs_if)
            settings: dict[int, Settings] = {}
            for fold, training in self._trainings(settled[first]) if group else ():
                for i in group:
                    if i not in settings:
                        settings[i] = self._settings_of(settled[i], training.likelihood.n_columns)
                        if len(models) == 1:
                            State(training).warn_of_doubts(settings[i], has_new_labels=False)
                    yield i, self._answers_of(settled[i], settings[i], fold, training, logs_if)

    def term_scores(self, model: Any, rows: Indices) -> Floats:
        """(1 + n_terms, len(rows), n_classes): the learnt log prior and each term, of sorted rows.

        A class that a fold's model lacks has a prior of -inf.
        """
        model, n_classes = internals.settled(model, self.X), len(self.labels.classes)
        settings, scores = self._settings_of(model, self.X.n_columns), np.zeros(0)
        settings = settings._replace(prior=Prior(alpha=settings.prior.alpha))
        for fold, training in self._trainings(model):
            if len(places := np.flatnonzero(self.numbers[rows] == fold.start)):
                X = self._take(fold) if len(rows) == self.X.n_rows else self.X.take(rows[places])
                scorer = settings.scorer(training)
                own = internals.term_scores(model, scorer, X)
                if not scores.size:
                    scores = np.zeros((1 + len(own), len(rows), n_classes))
                    scores[0] = -np.inf
                scores[0, places[:, None], training.classes] = scorer.weights.log_prior
                scores[1:, places[:, None], training.classes] = own
        return scores

    def _settings_of(self, model: Any, n_columns: int) -> Settings:
        """For statistics whose classes are numbers. The rule comes after, on the probabilities."""
        settings, classes = internals.settings_of(model, n_columns), self.labels.classes
        settings.check_classes(classes)
        return settings._replace(prior=settings.prior.for_classes(classes), rule=Rule())

    def _keeps_digits(self, settings: Settings, minds_alpha: bool = True) -> bool:
        """Whether no cell is so large that taking it away would take others' counts along."""
        if not isinstance(own := settings.likelihood, MultinomialSettings):
            return True
        if self._safe_alpha is None:
            self._safe_alpha = least_safe_alpha(self.X, self.labels, settings.n_jobs)
        return self._safe_alpha <= (own.alpha.values.min() if minds_alpha else 0)

    def _in_closed_form(
        self, models: list[Any], group: list[int], logs_if: LogsIf
    ) -> Generator[tuple[int, Answers], None, list[int]]:
        """Leave-one-out for those of `group` that have a closed form. It returns the others."""
        classes, codes, weights, class_weights = self.labels
        whole = internals.count(models[group[0]], self.X, codes, weights).statistics
        rows, known, others = np.arange(len(codes)), np.arange(len(classes)), []
        trained_on = np.tile(class_weights, (self.n_folds, 1))
        trained_on[self.numbers, codes] -= 1 if weights is None else weights
        for i in group:
            settings = self._settings_of(models[i], self.X.n_columns)
            if not (has_closed_form(whole, settings, self.labels) and self._keeps_digits(settings)):
                others.append(i)
                continue
            scores = left_out_scores(whole, settings, self.X, self.labels)
            how = settings.temperature, settings.n_jobs
            probabilities, logs = softmax(scores, Output.PROBABILITIES, *how), None
            if logs_if(probabilities):
                logs = softmax(scores, Output.LOG_PROBABILITIES, *how)
            yield i, Answers(rows, known, trained_on, probabilities, logs)
        return others

    def _by_cells(
        self, models: list[Any], group: list[int], logs_if: LogsIf
    ) -> Generator[tuple[int, Answers], None, list[int]]:
        """For those of `group` whose folds cost what their cells do. It returns the others."""
        is_text = isinstance(self.X, Corpus)
        way, n_columns = (text_questions, 1) if is_text else (sparse_questions, self.X.n_columns)
        every = {i: self._settings_of(models[i], n_columns) for i in group}
        every = {i: settings for i, settings in every.items() if self._keeps_digits(settings)}
        known, answered = np.arange(len(self.labels.classes)), set()
        for i, rows, class_weights, ask in way(self.X, self.labels, self.deal, every):
            answered.add(i)
            yield i, Answers(rows, known, class_weights, *self._ask(ask, every[i].n_jobs, logs_if))
        return [i for i in group if i not in answered]

    def _answers_of(
        self, model: Any, settings: Settings, fold: range, training: Statistics, logs_if: LogsIf
    ) -> Answers:
        rows, known = self.rows(fold), training.classes
        prior = settings.prior.among(known, len(self.labels.classes))
        try:
            scorer = settings._replace(prior=prior).scorer(training)
            ask = partial(internals.answer, model, scorer, self._take(fold))
            probabilities, logs = self._ask(ask, scorer.n_jobs, logs_if)
        except ValueError as error:
            error.add_note(f"This was in the held-out fold that starts at row {rows[0]}.")
            raise
        return Answers(rows, known, training.class_weights, probabilities, logs)

    def _ask(
        self, ask: Callable[[Output], Floats], n_jobs: int | None, logs_if: LogsIf
    ) -> tuple[Floats, Floats | None]:
        """The probabilities and, if they are wanted, their logarithms."""
        logs = None
        if self._expects_logs:  # they give the probabilities without scoring the rows again
            logs = ask(Output.LOG_PROBABILITIES)
            probabilities = softmax(logs, Output.PROBABILITIES, 1.0, n_jobs)
        else:
            probabilities = ask(Output.PROBABILITIES)
        self._expects_logs = logs_if(probabilities)
        if self._expects_logs and logs is None:
            logs = ask(Output.LOG_PROBABILITIES)
        return probabilities, logs if self._expects_logs else None

    def _take(self, folds: range) -> Any:
        if folds not in self._taken:
            if self.n_folds > FEW_FOLDS:
                self._taken.clear()
            self._taken[folds] = self.X.take(self.rows(folds))
        return self._taken[folds]

    def _count(self, model: NaiveBayes, folds: range, state: State | None = None) -> Statistics:
        _, codes, weights, _ = self.labels
        rows = self.rows(folds)
        weights = None if weights is None else weights[rows]
        return internals.count(model, self._take(folds), codes[rows], weights, state).statistics

    def _trainings(self, model: NaiveBayes) -> Iterable[tuple[range, Statistics]]:
        if self.kept is None:
            return self._new_trainings(model)
        if (way := repr(internals.way_of_counting(model))) not in self.kept:
            self.kept[way] = list(self._new_trainings(model))
        return self.kept[way]

    def _new_trainings(self, model: NaiveBayes) -> Iterator[tuple[range, Statistics]]:
        """Each is valid until the next is asked for. `model` is settled, and says how to count."""
        _, codes, weights, _ = self.labels
        try:
            if self.n_folds <= FEW_FOLDS and (
                apart := count_apart(model, self.X, self.labels, self.numbers)
            ):
                trainings = self._by_adding(model, apart)
            elif self._subtracts(model):
                trainings = self._by_subtracting(model)
            else:
                trainings = self._by_adding(model, [])
            for fold, training in trainings:
                if not training.class_weights.any():
                    raise ValueError("All the rows outside one fold have a sample_weight of zero.")
                yield fold, training
        except ValueError:
            internals.count(model, self.X, codes, weights)  # raises it with the caller's row number
            raise

    def _subtracts(self, model: NaiveBayes) -> bool:
        if not (internals.forgets_exactly(model) and can_subtract(self.labels)):
            return False
        return not internals.counts_a_matrix(model) or self._keeps_digits(
            internals.settings_of(model, self.X.n_columns), minds_alpha=False
        )

    def _by_subtracting(self, model: NaiveBayes) -> Iterator[tuple[range, Statistics]]:
        state = internals.count(model, self.X, self.labels.codes, self.labels.weights)
        for number in range(self.n_folds):
            fold, journal = range(number, number + 1), Journal()
            state.statistics.add(self._count(model, fold, state), -1, journal)
            yield fold, state.statistics
            journal.roll_back()

    def _by_adding(
        self, model: NaiveBayes, apart: list[Statistics]
    ) -> Iterator[tuple[range, Statistics]]:
        """Subtracting would leave a fold's trace: its categories, its grid or its outliers' digits.

        So each half is handed the other half's sum, which takes two additions a fold. `apart` has
        each fold's statistics, if they have been counted already.
        """
        X, n_classes = self.X, len(self.labels.classes)
        is_sparse = internals.counts_a_matrix(model) and X.is_sparse
        # Such rows are counted again sooner than their tables are added, and in less memory.
        is_wide = is_sparse and n_classes * X.n_columns > X.n_stored

        @lru_cache(0 if is_wide else None)
        def total(folds: range) -> Statistics:
            if len(folds) == 1 and apart:
                return apart[folds.start]
            if len(folds) == 1 or len(folds) > FEW_FOLDS or is_wide:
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
