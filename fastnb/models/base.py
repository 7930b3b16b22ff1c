"""What all models have in common. The work is done by `State` and by the modules imported here."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sized
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs import streams
from fastnb.engine.inputs.frames import NO_HEADER, Header, without_index
from fastnb.engine.inputs.matrices import NoRows, as_matrix
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.sharing import Batch
from fastnb.kernels.score import Output
from fastnb.models import archive, checks, explaining, saving, tables
from fastnb.models.answering import answer, answer_stream, positions
from fastnb.models.inputs import MatrixInput
from fastnb.models.protocol import Counting, Model
from fastnb.models.rules import Prior, Rule
from fastnb.models.settings import Settings
from fastnb.models.state import State
from fastnb.watching import Watched, detached

T = TypeVar("T")


class NaiveBayes(Model):
    """A model names its likelihood and its form of input, and checks its own parameters."""

    n_jobs: int | None
    temperature: float
    # For a subclass whose constructor doesn't call fastnb's.
    costs: Any = None
    min_probability: float = 0.0
    fallback: Any = None

    _likelihood_type: ClassVar[Any]
    _input: ClassVar[MatrixInput] = MatrixInput()
    _counting_parameters: ClassVar[tuple[str, ...]] = ()  # those that change the statistics
    _forgets_exactly: ClassVar[bool] = False  # whether `forget` leaves no trace of the rows
    _state: State | None = None
    _awaited_classes: Any = None  # declared with a first batch that had no rows

    # What a model defines

    @abstractmethod
    def _likelihood_settings(self, n_columns: int) -> Any:
        """The checked parameters that counting and the weights depend on."""

    @abstractmethod
    def _prior(self) -> Prior:
        """The checked parameters of the class probabilities."""

    @property
    def _inner(self) -> Self:
        return self

    def _clone(self, **changes: Any) -> Self:
        return detached(self).set_params(**changes)

    def _counting(self) -> Counting:
        options = [parameters.given(self, name) for name in self._counting_parameters]
        return Counting(options, subtracts_exactly=self._forgets_exactly)

    def _read(self, X: Any, scorer: Scorer | None = None) -> Any:
        return self._rows(X) if scorer is None else self._input.rows(X, scorer)

    def _rows(self, X: Any) -> Any:
        return as_matrix(X)

    def _encode(self, X: Any, scorer: Scorer) -> list[Any]:
        """The matrix that each term of the scorer's weights reads."""
        return [matrix for _, _, matrix, _ in self._input.encoded(self._read(X, scorer), scorer)]

    def _adopt(self, statistics: Statistics) -> Self:
        """Become the model of statistics that were counted elsewhere."""
        state = State(statistics)
        self._settings_of(state).check_classes(statistics.classes)
        self._state = state
        return self

    def _count(
        self, X: Any, y: Any, sample_weight: Any, state: State | None = None
    ) -> tuple[Statistics, Settings]:
        """The statistics of these rows alone, to be added to `state` if there is one."""
        X = without_index(X, None if state is None else state.statistics.header.names)
        matrix, header = as_matrix(X), Header.of(X)
        if state is not None:
            checks.same_shape(type(self).__name__, state.statistics, header, matrix.n_columns)
        settings = self._settings_of(state, matrix.n_columns)
        labels = checks.labels_of(settings.owner, y, sample_weight, matrix.n_rows)
        batch = Batch(
            matrix, labels, settings.owner, settings.n_jobs, state is not None, header.names
        )
        likelihood = self._likelihood_type.count(batch, settings.likelihood)
        return Statistics(labels.classes, labels.class_weights, likelihood, header), settings

    def _count_all(
        self, X: Any, y: Any, sample_weight: Any, state: State | None
    ) -> tuple[Statistics, Settings]:
        """As `_count`. A stream is summed apart from the model, so a late fault changes nothing."""
        if not streams.is_stream(type(X)):  # type: ignore[arg-type]
            return self._count(X, y, sample_weight, state)
        total, start = None, 0
        for table, labels, weights in streams.labelled_tables(X, y, sample_weight):
            with streams.from_row(start):
                more, settings = self._count(table, labels, weights, total or state)
            if total is None:
                total = State(more.copy(), settings)
            else:
                total.statistics.add(more, 1, Journal())
            if state is None:
                total.statistics.likelihood.bound(settings.likelihood, Journal())
            start += len(table)
        assert total is not None
        return total.statistics, settings

    # Learning

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone."""
        statistics, settings = self._count_all(X, y, sample_weight, None)
        statistics.likelihood.bound(settings.likelihood, Journal())
        settings.check_whole(statistics)
        state = State(statistics, settings)
        state.check_classes(settings)
        state.warn_of_doubts(settings)
        self._state = state
        for name in ("tuning_", "_awaited_classes", "_reading"):
            vars(self).pop(name, None)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from these rows too, at the cost of the batch.

        New labels may come in any batch, unless `classes` has declared them all.
        """
        declared = self._awaited_classes if classes is None else checks.declared_classes(classes)
        state = self._state
        try:
            more, settings = self._count_all(X, y, sample_weight, state)
        except NoRows as empty:
            self._accept(empty, y, sample_weight)
            if declared is not None and state is not None:
                state.update(lambda statistics, journal: statistics.declare(declared, journal))
            elif declared is not None:
                self._awaited_classes = declared
            return self
        if state is None:
            self._start(more, settings, declared)
        else:
            state.learn(more, settings, declared)
        return self

    def merge(self, other: Self) -> Self:
        """Learn all that `other` has learnt, keeping this model's parameters."""
        checks.mergeable(self, other)
        theirs, state = other._state, self._state
        if theirs is None:
            return self
        with theirs.lock:
            more = theirs.statistics.copy()
        if len(more.classes):  # or else it has forgotten everything
            settings = self._settings_of(state, more.likelihood.n_columns)
            more.likelihood.require_counted_by(settings.likelihood)
            self._start(more, settings, None)
        return self

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Unlearn rows, given as they were learnt. An undeclared class with nothing left goes."""
        state = self._fitted_state()
        try:
            less, _ = self._count_all(X, y, sample_weight, state)
        except NoRows as empty:
            self._accept(empty, y, sample_weight)
            return self
        state.update(lambda statistics, journal: statistics.add(less, -1, journal))
        return self

    def decay(self, factor: float) -> Self:
        """Multiply the weight of every row learnt so far by `factor`, which is in (0, 1]."""
        factor = checks.decay_factor(factor)
        self._fitted_state().decay(factor)
        return self

    def drop_classes(self, labels: Any) -> Self:
        """Become the model of a fit without these classes' rows."""
        state = self._fitted_state()
        if not isinstance(labels, Sized) or len(labels):
            state.drop_classes(checks.declared_classes(labels, "labels"), self._settings_of(state))
        return self

    def _start(self, more: Statistics, settings: Settings, declared: Array | None) -> None:
        """Adopt these statistics, or add them if the model has some, as from another thread."""
        state = self._state
        if state is None:
            if declared is not None:
                more.declare(declared, Journal())
            more.likelihood.bound(settings.likelihood, Journal())
            (first := State(more, settings)).check_stream(settings)
            first.warn_of_doubts(settings)
            state = vars(self).setdefault("_state", first)
        if state.statistics is not more:
            checks.same_shape(
                settings.owner, state.statistics, more.header, more.likelihood.n_columns
            )
            state.learn(more, settings, declared)

    def _accept(self, empty: NoRows, y: Any = (), sample_weight: Any = None) -> None:
        checks.no_labels(y, sample_weight)
        if empty.n_columns and self._state is not None:
            checks.same_shape(
                type(self).__name__, self._state.statistics, NO_HEADER, empty.n_columns
            )

    # Answering

    def predict(self, X: Any) -> Array:
        """Each row's label: that of the greatest cost times probability; of equal ones, the first.

        It is `fallback` where that label's probability is below `min_probability`.
        """
        return self._answer(X, Output.LABELS)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, rows by classes, in the order of `classes_`."""
        return self._answer(X, Output.PROBABILITIES)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, exact also where that rounds to zero."""
        return self._answer(X, Output.LOG_PROBABILITIES)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(row, class), rows by classes. `temperature` doesn't change it."""
        return self._answer(X, Output.JOINT)

    def predict_top(self, X: Any, k: int) -> tuple[Array, Floats]:
        """The `k` most probable labels and their probabilities: each rows by `k`, best first."""
        n_classes = len(self._scorer().weights.classes)
        if not (parameters.is_integer(k) and 1 <= k <= n_classes):
            raise ValueError(
                f"k must be an integer from 1 to the model's {n_classes} classes, not {k!r}."
            )
        return self._answer(X, Output.TOP, k)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, that `predict` gets right. A fallback is not right."""
        X, y, sample_weight = streams.labelled_in_memory(X, y, sample_weight)
        predicted = self.predict(X)
        if not len(predicted):
            raise ValueError("X has no rows, so there is nothing to score.")
        truth = checks.labels_of(type(self).__name__, y, sample_weight, len(predicted))
        if not truth.class_weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        is_right = positions(self, truth.classes, predicted) == truth.codes
        return float(np.average(is_right, weights=truth.weights))

    def explain(self, X: Any, top: int = 10) -> list[explaining.Explanation]:
        """For each row, the `top` features that most set its label apart from the runner-up."""
        checks.count("top", top)
        try:
            return explaining.explain(self._input, self._scorer(), X, top)
        except NoRows as empty:
            self._accept(empty)
            return []

    def top_features(self, n: int = 10) -> dict[Any, list[tuple[Any, float]]]:
        """For each class, the `n` features that most set it apart from all other classes.

        A value is log P(feature | class) - log P(feature | other classes), for a feature that the
        class has had. For a numeric column it is that ratio's average over the class. Features
        seen too rarely to mean anything, such as ids, are left out.
        """
        checks.count("n", n)
        state = self._fitted_state()
        with state.lock:
            names = self._input.names(
                state.statistics.header, state.statistics.likelihood.n_columns
            )
            return explaining.top_features(state.statistics, self._settings_of(state), names, n)

    def _answer(self, X: Any, output: Output, k: int = 1, scorer: Scorer | None = None) -> Any:
        scorer = scorer or self._scorer()
        try:
            if type(X) is not np.ndarray and streams.is_stream(type(X)):  # type: ignore[arg-type]
                return answer_stream(self._input, scorer, X, output, k)
            return answer(self._input, scorer, X, output, k)
        except NoRows as empty:
            self._accept(empty)
            return scorer.no_answers(output, k)

    def _read_state(self, record: Record) -> None:
        self._state = State(Statistics.read(record.section("statistics"), self._likelihood_type))
        for name in ("costs", "class_prior", "priors"):  # a stream's labels may have yet to come
            if isinstance(named := getattr(self, name, None), Mapping):
                self._state.excused.update(map(parameters.plain, named))

    def _repr_html_(self) -> str:
        """For notebooks."""
        return tables.of_model(self)

    # Saving

    def save(self, path: archive.File, *, mmap: bool = False) -> None:
        """Write the parameters and statistics to a path, atomically, or to a binary file object.

        `fastnb.load` opens the file. A subclass is saved as the fastnb model that it extends.
        With `mmap` the file also holds the weights, for `load(path, mmap=True)`.
        """
        state = self._fitted_state()
        settings = self._settings_of(state)  # a file with bad parameters wouldn't load
        if settings.named_labels() or settings.rule.fallback is not None:
            settings.check_classes(state.statistics.classes, excused=state.excused)
        saving.save(self, path, mmap)

    def __getstate__(self) -> dict[str, Any]:
        return saving.pickled(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        saving.unpickle(self, state)

    # State

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._state is not None and not name.startswith("_") and not name.endswith("_"):
            self._state.drop_settings()

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None and len(self._state.statistics.classes) > 0

    def _fitted_state(self) -> State:
        state = self._state
        if state is None or not len(state.statistics.classes):
            raise self._not_fitted()
        return state

    def _settings_of(self, state: State | None, n_columns: int = 1) -> Settings:
        """Those of `state` or, without one, new ones for so many columns."""
        return self._settings(n_columns) if state is None else state.checked(self._settings)

    def _settings(self, n_columns: int = 1) -> Settings:
        temperature, n_jobs = parameters.temperature(self), parameters.n_jobs(self)
        watched, own = Watched.among(self._arguments()), self._likelihood_settings(n_columns)
        rules = self._prior(), Rule.of(self)
        return Settings(type(self).__name__, own, *rules, temperature, n_jobs, watched)

    def _scorer(self) -> Scorer:
        state = self._state or self._fitted_state()
        state.notice_changes()
        if (scorer := state.scorer) is None:
            with state.lock:
                if not len(state.statistics.classes):
                    raise self._not_fitted()
                settings = self._settings_of(state)
                state.check_classes(settings)
                scorer = state.scorer = state.scorer or settings.scorer(state.statistics)
        return scorer

    def _attribute(self, name: str, make: Callable[[Any], T]) -> T:
        """`make(likelihood)`, kept until the model changes."""
        return self._fitted_state().attribute(name, lambda statistics: make(statistics.likelihood))

    def _class_prior(self) -> Floats:
        prior = self._settings_of(self._fitted_state()).prior
        return prior.for_classes(self.classes_).probabilities(self.class_count_)

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return self._fitted_state().attribute("classes", lambda learnt: learnt.classes.copy())

    @property
    def class_count_(self) -> Floats:
        """The weight of each class's rows."""
        return self._fitted_state().attribute("weights", lambda learnt: learnt.class_weights.copy())

    @property
    def n_features_in_(self) -> int:
        """The number of columns."""
        return self._fitted_state().statistics.n_columns

    @property
    def feature_names_in_(self) -> Array:
        """The columns' names, if the model was fitted on a table that has them."""
        names = self._fitted_state().statistics.header.names
        if names is None:
            raise AttributeError(f"This {type(self).__name__} was fitted without column names.")
        return np.array(names, object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: Any) -> None:
        """shap takes the names off a copy of the model."""
        state, header = self._fitted_state(), NO_HEADER if names is None else Header.of_keys(names)
        n_columns = state.statistics.likelihood.n_columns
        if names is not None and len(header.names or ()) != n_columns:
            raise ValueError(f"feature_names_in_ must be None or {n_columns} strings.")
        state.update(lambda statistics, journal: journal.set(statistics, header=header))

    @feature_names_in_.deleter
    def feature_names_in_(self) -> None:
        self.feature_names_in_ = None


class DiscreteNaiveBayes(NaiveBayes):
    """The models with `class_log_prior_`. Unless overridden, the prior is scikit-learn's."""

    class_prior: Any = None

    def _prior(self) -> Prior:
        return Prior.of(self, "class_prior", parameters.flag(self, "fit_prior"), sums_to_1=False)

    @property
    def class_log_prior_(self) -> Floats:
        """log P(class)."""
        return self._attribute("class_log_prior", lambda _: log(self._class_prior()))
