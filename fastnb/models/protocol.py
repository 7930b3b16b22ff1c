"""What every model is: a few stages, and the public calls that are made of them.

    X --_read--> rows --_count--> Statistics --_derive--> Scorer --_answer--> answers

Evaluation, clusters, exports, plots and the command line use the members under "The protocol", and
never ask for a model's class. The underscores only keep those out of the public API.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fastnb.engine.calibration.sample import Sample
from fastnb.engine.inputs import streams
from fastnb.engine.inputs.frames import NO_HEADER
from fastnb.engine.inputs.matrices import NoRows, as_weights
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.warn import type_name
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.estimator import Classifier, detached
from fastnb.kernels.score import Output
from fastnb.models import archive, calibrating, checks, saving, tables
from fastnb.models.settings import Settings, by_label
from fastnb.models.state import State
from fastnb.parameters import is_number


class Counting(NamedTuple):
    """What may be done with a model's statistics."""

    options: Any  # equal for two settled models if either can score with the other's statistics
    is_bounded: bool = False  # learning may drop some, so that they don't add up
    subtracts_exactly: bool = False  # forgetting rows leaves no trace of them
    calibrates: bool = False  # a fit does more than count, so a fold can't be taken out of it


class Model(Classifier, ABC):
    _statistics_type: ClassVar[type[Statistics]] = Statistics
    _state: State | None = None
    _awaited_classes: Any = None  # declared with a first batch that had no rows
    _sample: Sample | None = None  # of its rows, between `_begin_fit` and `_end_fit`

    def __init_subclass__(cls, public: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs | {"public": public})  # `Parameters` reads it too
        if public:
            cls._kind = cls.__name__
            saving.KINDS[cls._kind] = cls

    # The protocol: parameters

    _kind: ClassVar[str]  # the public class's name, which a subclass keeps
    _is_multi_label: ClassVar[bool] = False
    _reads: Any = "matrix"  # or "text", or "table"
    _reading: dict[str, Any] | None = None  # the command line's notes on its files, saved as JSON

    @property
    def _inner(self) -> Any:
        """The model that has the parameters: this one, or the one that a MultiLabel was given."""
        return self

    def _overridden(self, *names: str) -> list[str]:
        """Those of these methods that a user's subclass has replaced."""
        public = saving.KINDS[self._kind]
        return [name for name in names if getattr(type(self), name) is not getattr(public, name)]

    def _clone(self, **changes: Any) -> Self:
        """An unfitted model with the same parameters, but for these changes to `_inner`'s."""
        return detached(self).set_params(**changes)

    def _settled(self, X: Any) -> Self:
        """A clone whose counts of any subsets of these rows can be merged."""
        return self._clone()

    def _named_kinds(self, labels: list[Any] | None = None) -> dict[Any, Any]:
        """A table's `columns` parameter, checked: alone, or against the labels of the columns."""
        return {}

    @abstractmethod
    def _settings(self, n_columns: int = 1) -> Settings:
        """The parameters, checked for so many columns."""

    def _counting(self) -> Counting:
        return Counting(None)

    # The protocol: stages

    @abstractmethod
    def _read(self, X: Any, scorer: Any = None) -> Any:
        """X, read once for many uses, and checked against a scorer's columns if there is one.

        It has `n_rows`, and `take(rows)` gives its like.
        """

    @abstractmethod
    def _count(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        onto: State | None = None,
        sample: Sample | None = None,
    ) -> tuple[Statistics, Settings]:
        """These rows alone, in a cheaper form if they are to be added to or taken from `onto`."""

    def _new_sample(self, first_row: int = 0) -> Sample | None:
        """An empty one, if a fit calibrates."""
        return None

    def _begin_fit(self, first_row: int = 0) -> Self:
        """A clone for a fit in parts: `partial_fit` and `merge`, and then `_end_fit`."""
        model = self._clone()
        model._sample = self._new_sample(first_row)
        return model

    def _end_fit(self, recount: calibrating.Recount | None = None) -> Self:
        state = self._fitted_state()
        return self._fitted(
            state, state.checked(self._settings), vars(self).pop("_sample"), recount
        )

    def _fitted(
        self,
        state: State,
        settings: Settings,
        sample: Sample | None,
        recount: calibrating.Recount | None,
    ) -> Self:
        state.end_fit(settings)
        if sample is not None:
            state.update(lambda learnt, _: self._calibrate(learnt, settings, sample, recount))
        self._state = state
        for name in ("tuning_", "_awaited_classes", "_reading"):
            vars(self).pop(name, None)
        return self

    def _calibrate(
        self,
        statistics: Any,
        settings: Settings,
        sample: Sample,
        recount: calibrating.Recount | None,
    ) -> None:
        calibrating.on_own_rows(self, statistics, settings, sample, recount)

    def _adopt(self, statistics: Statistics) -> Self:
        """Become the model of statistics that were counted elsewhere."""
        state = State(statistics)
        state.checked(self._settings).check_classes(by_label(statistics).classes)
        self._state = state
        return self

    def _fitted_state(self) -> State:
        """Its `statistics` and their `lock`. A MultiLabel's are all its rows, as one class."""
        state = self._state
        if state is None or not len(state.statistics.classes):
            raise self._not_fitted()
        return state

    def _derive(self, statistics: Statistics, settings: Settings) -> Any:
        """All that a prediction reads: a `Scorer`, or a MultiLabel's `LabelOdds`."""
        return settings.scorer(statistics)

    def _scorer(self) -> Any:
        """That of what it has learnt. It stays as it is while the model goes on learning."""
        state = self._state or self._fitted_state()
        state.notice_changes()
        if (scorer := state.scorer) is None:
            with state.lock:
                self._fitted_state()  # it may have forgotten every row
                settings = state.checked(self._settings)
                state.check_classes(settings)
                scorer = state.scorer = state.scorer or self._derive(state.statistics, settings)
        return scorer

    @abstractmethod
    def _answer(self, X: Any, output: Output, k: int = 1, scorer: Any = None) -> Any:
        """By its own scorer or another. A MultiLabel's LABELS are lists, its JOINT log odds."""

    # Learning

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
            As the model's class says. An Arrow stream is read a batch at a time.
        y : array of shape (n_rows,)
            Strings, integers or booleans. For a `MultiLabel`, lists of them or a 0/1 matrix.
        sample_weight : array of shape (n_rows,), optional

        Returns
        -------
        self

        Examples
        --------
        >>> fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).classes_.tolist()
        ['a', 'b']
        """
        statistics, settings = self._count(X, y, sample_weight, None, sample := self._new_sample())
        return self._fitted(State(statistics, settings), settings, sample, None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from these rows too, at the cost of the batch.

        New labels may come in any batch, unless `classes` has declared them all. A row of weight 0
        only makes its label a class. A prior or costs may name a class that has yet to come.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
        y : array of shape (n_rows,)
        classes : array of shape (n_classes,), optional
        sample_weight : array of shape (n_rows,), optional

        Returns
        -------
        self

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.partial_fit([[1, 1]], ["c"]).classes_.tolist()
        ['a', 'b', 'c']
        """
        declared = self._awaited_classes if classes is None else checks.declared_classes(classes)
        state = self._state
        try:
            more, settings = self._count(X, y, sample_weight, state, self._sample)
        except NoRows as empty:
            self._accept(empty, y, sample_weight)
            if declared is not None and state is not None:
                state.update(lambda learnt, journal: by_label(learnt).declare(declared, journal))
            elif declared is not None:
                self._awaited_classes = declared
            return self
        if state is None:
            self._start(more, settings, declared)
        else:
            state.learn(more, settings, declared)
        return self

    def merge(self, other: Self) -> Self:
        """Learn all that `other` has learnt, keeping this model's parameters.

        An unfitted model adopts the other's statistics. Declared classes stay declared.

        Parameters
        ----------
        other : a model of the same class and columns

        Returns
        -------
        self

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.merge(fastnb.MultinomialNB().fit([[1, 0]], ["a"])).class_count_
        array([2., 1.])
        """
        checks.mergeable(self, other)
        theirs, state = other._state, self._state
        if theirs is None:
            return self
        with theirs.lock:
            more = theirs.statistics.copy()
        if len(more.classes):  # or else it has forgotten everything
            settings = state.checked(self._settings) if state else self._settings(more.n_columns)
            more.likelihood.require_counted_by(settings.likelihood)
            self._start(more, settings, self._awaited_classes)
            if self._sample and other._sample:
                self._sample.merge(other._sample)
        return self

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Unlearn rows, given as they were learnt. An undeclared class with nothing left goes.

        A Gaussian variance loses up to 2k digits with a row that lay 10^k deviations out.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
        y : array of shape (n_rows,)
        sample_weight : array of shape (n_rows,), optional

        Returns
        -------
        self

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.forget([[0, 3]], ["b"]).classes_.tolist()
        ['a']
        """
        state = self._fitted_state()
        try:
            less, _ = self._count(X, y, sample_weight, state)
        except NoRows as empty:
            self._accept(empty, y, sample_weight)
            return self
        state.update(lambda statistics, journal: statistics.add(less, -1, journal))
        return self

    def decay(self, factor: float) -> Self:
        """Multiply the weight of every row learnt so far by `factor`, which is in (0, 1].

        Parameters
        ----------
        factor : float

        Returns
        -------
        self

        Examples
        --------
        >>> fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).decay(0.5).class_count_
        array([0.5, 0.5])
        """
        if not (is_number(factor) and 0 < factor <= 1):
            raise ValueError(f"The decay factor must be above 0 and at most 1, not {factor!r}.")
        state = self._fitted_state()
        state.update(lambda old, journal: journal.set(state, statistics=old.copy(float(factor))))
        return self

    def _start(self, more: Statistics, settings: Settings, declared: Array | None) -> None:
        """Adopt these statistics, or add them if the model has some, as from another thread."""
        state = self._state
        if state is None:
            if declared is not None:
                by_label(more).declare(declared, Journal())
            first = State(more, settings)
            first.end_batch(settings, Journal(), has_new_labels=True)
            if (state := vars(self).setdefault("_state", first)) is first:
                return
        checks.same_shape(settings.owner, state.statistics, more.header, more.n_columns)
        state.learn(more, settings, declared)

    def _accept(self, empty: NoRows, y: Any = (), sample_weight: Any = None) -> None:
        """Check the rest of a batch without rows."""
        for name, values in (("labels", y), ("weights", sample_weight)):
            if isinstance(values, Iterable) and (size := len(list(values))):
                checks.same_length("no", size, name)
        if empty.n_columns and (state := self._state):
            checks.same_shape(type(self).__name__, state.statistics, NO_HEADER, empty.n_columns)

    # Answering

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, rows by classes, in the order of `classes_`.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings

        Returns
        -------
        array of shape (n_rows, n_classes)

        Examples
        --------
        >>> fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).predict_proba([[1, 0]])
        array([[0.8, 0.2]])
        """
        return self._answer(X, Output.PROBABILITIES)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, that `predict` gets wholly right. A fallback is wrong.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
        y : array of shape (n_rows,)
        sample_weight : array of shape (n_rows,), optional

        Returns
        -------
        float

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.score([[1, 0], [1, 0]], ["a", "b"])
        0.5
        """
        X, y, sample_weight = streams.labelled_in_memory(X, y, sample_weight)
        if not len(is_right := self._are_right(X, y)):
            raise ValueError("X has no rows, so there is nothing to score.")
        if (weights := as_weights(sample_weight, len(is_right))) is None:
            return float(is_right.mean())
        if not weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        return float(np.average(is_right, weights=weights / weights.max()))

    @abstractmethod
    def _are_right(self, X: Any, y: Any) -> Array: ...

    @property
    def classes_(self) -> Array:
        """The labels, sorted. Those of a MultiLabel's matrix are its columns' numbers."""
        return self._fitted_state().attribute("classes", lambda s: by_label(s).classes.copy())

    @property
    def class_count_(self) -> Floats:
        """The weight of each label's rows."""
        return self._fitted_state().attribute("sizes", lambda s: by_label(s).class_weights.copy())

    # Saving, and the protocols of Python, scikit-learn and notebooks

    def save(self, path: archive.File, *, mmap: bool = False) -> None:
        """Write the parameters and statistics to a path, atomically, or to a binary file object.

        `fastnb.load` opens the file. A subclass is saved as the fastnb model that it extends.
        With `mmap` the file also holds the weights, for `load(path, mmap=True)`.

        Parameters
        ----------
        path : path or binary file object
        mmap : bool, default False

        Examples
        --------
        >>> fastnb.MultinomialNB(alpha=2).fit([[3, 0], [0, 3]], ["a", "b"]).save("model.fastnb")
        >>> fastnb.load("model.fastnb")
        MultinomialNB(alpha=2)
        """
        state = self._fitted_state()
        settings = state.checked(self._settings)  # a file with bad parameters wouldn't load
        if settings.named_labels() or settings.rule.fallback is not None:
            settings.check_classes(self.classes_, excused=state.excused)
        saving.save(self, path, mmap)

    __getstate__ = saving.pickled
    __setstate__ = saving.unpickle
    _repr_html_ = tables.of_model

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._state is not None and not name.startswith("_") and not name.endswith("_"):
            self._state.drop_settings()

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None and len(self._state.statistics.classes) > 0


def require_model(model: Any) -> Model:
    """Refuse what isn't one of fastnb's models."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be one of fastnb's, not a {type_name(model)}.")
    return model
