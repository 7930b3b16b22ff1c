"""Every way in which a model learns and unlearns. Each counts apart, then adds."""

from typing import Any, ClassVar, Self

from fastnb.engine.inputs.frames import Header, without_index
from fastnb.engine.inputs.matrices import NoRows, as_matrix
from fastnb.engine.inputs.spelling import doubts_of_labels
from fastnb.engine.runtime.warn import type_name
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.likelihood import Block
from fastnb.engine.statistics.sharing import Batch
from fastnb.models import checks
from fastnb.models.fitted import Fitted
from fastnb.models.state import Settings, State
from fastnb.parameters import given, is_number
from fastnb.watching import detached


class Learning(Fitted):
    _kind: ClassVar[str]  # the public class's name, which a subclass keeps
    _counting_parameters: ClassVar[tuple[str, ...]] = ()  # those that change the statistics
    _forgets_exactly: ClassVar[bool] = False  # whether `forget` leaves no trace of the rows
    _kinds: ClassVar[dict[str, Any]] = {}  # the public classes: the only ones that a file can name
    _reads_by_position: ClassVar[bool] = True
    _awaited_classes: Any = None  # declared with a first batch that had no rows

    def _rows(self, X: Any) -> Any:
        """X, read once for many uses. It has `n_rows`, and `take(rows)` gives its like."""
        return as_matrix(X)

    def _blank(self, **changes: Any) -> Self:
        """An unfitted model with the same parameters, but for these."""
        return detached(self).set_params(**changes)

    def _overridden(self, *names: str) -> list[str]:
        """Those of these methods that a user's subclass has its own of."""
        own = (getattr(type(self), name) for name in names)
        return [
            name
            for name, method in zip(names, own, strict=True)
            if method is not getattr(self._kinds[self._kind], name)
        ]

    def _settled(self, rows: Any) -> Self:
        """An unfitted model whose counts of any subsets of these rows can be merged."""
        return self._blank()

    def _way_of_counting(self) -> Any:
        """Equal for two settled models if either can score with the other's statistics."""
        return [given(self, name) for name in self._counting_parameters]

    def _count_block(self, batch: Batch, settings: Any) -> Block:
        """The statistics of the batch's columns, for a model that reads a matrix."""
        raise NotImplementedError

    def _count(
        self, X: Any, y: Any, sample_weight: Any, state: State | None
    ) -> tuple[Statistics, Settings]:
        """The statistics of these rows alone, to be added to `state` if there is one."""
        X = without_index(X, None if state is None else state.statistics.header.names)
        owner, matrix, header = type(self).__name__, as_matrix(X), Header.of(X)
        if state is None:
            settings = self._check_settings(matrix.n_columns)
        else:
            self._check_columns(state.statistics, matrix.n_columns, header)
            settings = self._settings(state)
        labels = checks.labels_of(owner, y, sample_weight, matrix.n_rows)
        batch = Batch(matrix, labels, owner, settings.n_jobs, state is not None, header.names)
        block = self._count_block(batch, settings.block)
        return Statistics(labels.classes, labels.class_weights, block, header), settings

    def _check_columns(self, statistics: Statistics, n_columns: int, header: Header) -> None:
        checks.same_columns(statistics.header, header, statistics.block.n_columns)
        checks.same_width(type(self).__name__, statistics.block.n_columns, n_columns)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone."""
        statistics, settings = self._count(X, y, sample_weight, None)
        self._check_whole(statistics, settings)
        state = State(statistics, settings)
        state.warn_of(self._doubts(statistics, settings))
        self._state = state
        for name in ("tuning_", "_awaited_classes"):
            vars(self).pop(name, None)
        return self

    def _doubts(self, statistics: Statistics, settings: Settings) -> dict[Any, str]:
        """What looks wrong in all that has been learnt, by topic."""
        return doubts_of_labels(statistics.classes) | statistics.block.doubts(settings.block)

    def _accept_no_rows(self, empty: NoRows, y: Any = (), sample_weight: Any = None) -> None:
        checks.no_labels(y, sample_weight)
        if empty.n_columns and self._state is not None and self._reads_by_position:
            n_columns = self._state.statistics.block.n_columns
            checks.same_width(type(self).__name__, n_columns, empty.n_columns)

    def _check_whole(self, statistics: Statistics, settings: Settings) -> None:
        """Refuse what may pass in one batch of many, but not in all the training data."""
        if not statistics.class_weights.any():
            raise ValueError("sample_weight must have at least one non-zero weight.")
        settings.prior.check(len(statistics.classes))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from these rows too, at the cost of the batch.

        New labels may come in any batch, unless `classes` has declared them all.
        """
        declared = self._awaited_classes if classes is None else checks.declared_classes(classes)
        state = self._state
        try:
            statistics, settings = self._count(X, y, sample_weight, state)
        except NoRows as empty:
            self._accept_no_rows(empty, y, sample_weight)
            if declared is not None and state is None:
                self._awaited_classes = declared
            elif declared is not None and state is not None:
                state.update(lambda statistics, journal: statistics.declare(declared, journal))
            return self
        if declared is not None and state is None:
            statistics.declare(declared, Journal())
        self._learn(state, statistics, settings, declared, is_batch=True)
        return self

    def _learn(
        self,
        state: State | None,
        more: Statistics,
        settings: Settings,
        declared: Any = None,
        is_batch: bool = False,
    ) -> None:
        was_checked = state is not None and is_batch
        if state is None:
            settings.prior.check(len(more.classes), more_may_come=not more.declared)
            first = State(more, settings)
            first.warn_of(self._doubts(more, settings))
            state = vars(self).setdefault("_state", first)
            if state.statistics is more:  # else another thread's first batch came first
                return

        def learn(statistics: Statistics, journal: Journal) -> None:
            classes = statistics.classes
            if not was_checked:
                self._check_columns(statistics, more.block.n_columns, more.header)
            if declared is not None:
                statistics.declare(declared, journal)
            statistics.add(more, 1, journal)
            settings.prior.check(len(statistics.classes), more_may_come=not statistics.declared)
            doubts = statistics.block.doubts(settings.block)
            if len(statistics.classes) > len(classes):
                doubts = doubts_of_labels(statistics.classes) | doubts
            state.warn_of(doubts)

        state.update(learn)

    def merge(self, other: Self) -> Self:
        """Learn all that `other` has learnt, keeping this model's parameters."""
        if not isinstance(other, Learning) or other._kind != self._kind:
            raise ValueError(
                f"A {self._kind} can't be merged with a {type_name(other)}, only with another of "
                f"fastnb's {self._kind} models."
            )
        for name in self._counting_parameters:
            if self._counts_differently(other, name):
                raise ValueError(
                    f"Models that count differently can't be merged: {name} is "
                    f"{getattr(self, name)!r} here and {getattr(other, name)!r} there."
                )
        theirs, state = other._state, self._state
        if theirs is None:
            return self
        with theirs.lock:
            more = theirs.statistics.copy()
        if not len(more.classes):  # it has forgotten everything
            return self
        if state is None:
            self._learn(state, more, self._check_settings(more.block.n_columns))
        else:
            self._learn(state, more, self._settings(state))
        return self

    def _counts_differently(self, other: Self, name: str) -> bool:
        return bool(given(self, name) != given(other, name))

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Unlearn rows, given as they were learnt. An undeclared class with nothing left goes."""
        state = self._fitted_state()
        try:
            less, _ = self._count(X, y, sample_weight, state)
        except NoRows as empty:
            self._accept_no_rows(empty, y, sample_weight)
            return self
        state.update(lambda statistics, journal: statistics.add(less, -1, journal))
        return self

    def decay(self, factor: float) -> Self:
        """Multiply the weight of every row learnt so far by `factor`, which is in (0, 1]."""
        if not (is_number(factor) and 0 < factor <= 1):
            raise ValueError(f"The decay factor must be above 0 and at most 1, not {factor!r}.")
        state = self._fitted_state()
        state.update(
            lambda statistics, journal: journal.set(
                state, statistics=statistics.copy(float(factor))
            )
        )
        return self
