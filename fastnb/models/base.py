"""The models of one label a row. As it stands, `NaiveBayes` reads a matrix."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sized
from functools import partial
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from fastnb import parameters
from fastnb.engine.calibration.sample import Sample
from fastnb.engine.inputs import streams
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.frames import NO_HEADER, Header, without_index
from fastnb.engine.inputs.matrices import NoRows, as_matrix
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Term
from fastnb.estimator import Parameters, watch
from fastnb.kernels.score import Output
from fastnb.models import calibrating, checks, explaining
from fastnb.models.answering import answer, answer_stream, positions
from fastnb.models.importance import importance
from fastnb.models.protocol import Model
from fastnb.models.settings import Prior, Rule, Settings
from fastnb.models.state import State
from fastnb.models.tables import CalibrationTable

T = TypeVar("T")

ABOVE_ZERO = "a finite number above 0"


def fitted(make: Callable[[Any, Any], T]) -> T:
    """A property that is `make(model, likelihood)`, kept until the model changes."""

    def get(model: Model) -> T:
        state = model._fitted_state()
        return state.attribute(make.__name__, lambda statistics: make(model, statistics.likelihood))

    return cast(T, property(get, doc=make.__doc__))


class NaiveBayes(Model, Parameters):
    """A model names its likelihood, and checks its own parameters."""

    n_jobs: int | None = None
    temperature: float = 1.0
    costs: Any = None
    min_probability: float = 0.0
    fallback: Any = None
    lineage: str | None = None

    _likelihood_type: ClassVar[Any]

    # Parameters

    @abstractmethod
    def _likelihood_settings(self, n_columns: int) -> Any:
        """The checked parameters that counting and the weights depend on."""

    @abstractmethod
    def _prior(self) -> Prior:
        """The checked parameters of the class probabilities."""

    def _settings(self, n_columns: int = 1) -> Settings:
        temperature = parameters.number(self, "temperature", 1e-300, np.inf, ABOVE_ZERO)
        n_jobs, watched = parameters.n_jobs(self), watch(self._arguments())
        likelihood = self._likelihood_settings(n_columns)
        rules = self._prior(), Rule.of(self)
        return Settings(type(self).__name__, likelihood, *rules, temperature, n_jobs, watched)

    # Reading and counting, which the models of text and of tables do their own way

    def _read(self, X: Any, scorer: Scorer | None = None) -> Any:
        if scorer is None:
            return as_matrix(X)
        if type(X) is not np.ndarray:
            X = without_index(X, scorer.weights.header.names)
            checks.same_columns(scorer.weights.header, Header.of(X), scorer.n_columns)
        matrix = as_matrix(X)
        if matrix.n_columns != scorer.n_columns:
            checks.same_width(scorer.owner, scorer.n_columns, matrix.n_columns)
        return matrix

    def _read_to_count(self, X: Any, onto: State | None) -> tuple[Any, Header]:
        """As `_read`, checked against the statistics that the rows will be added to."""
        X = without_index(X, onto.statistics.header.names if onto else None)
        matrix, header = as_matrix(X), Header.of(X)
        if onto is not None:
            checks.same_shape(type(self).__name__, onto.statistics, header, matrix.n_columns)
        return matrix, header

    def _batches(self, X: Any, scorer: Scorer) -> Iterable[Any]:
        """As `_read`, in pieces of bounded size if X may be larger than memory."""
        return (self._read(X, scorer),)

    def _names(self, header: Header, n_columns: int) -> Names:
        """What features are called."""
        return header.names or range(n_columns)

    def _each_term(
        self, rows: Any, scorer: Scorer, work: Callable[[Term, Any, Names], T]
    ) -> list[T]:
        """`work(term, what its encoder reads, what that is called)` for each term."""
        weights = scorer.weights
        return [work(weights.terms[0], rows, self._names(weights.header, scorer.n_columns))]

    def _encode(self, X: Any, scorer: Scorer) -> list[Any]:
        """The matrix that each term of the scorer's weights reads."""
        rows = self._read(X, scorer)
        return self._each_term(rows, scorer, lambda term, source, _: term.encoder.encode(source))

    def _count(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        onto: State | None = None,
        sample: Sample | None = None,
    ) -> tuple[Statistics, Settings]:
        if streams.is_stream(type(X)):  # type: ignore[arg-type]
            return self._count_stream(X, y, sample_weight, onto, sample)
        rows, header = self._read_to_count(X, onto)
        settings = (
            onto.checked(self._settings) if onto else self._settings(getattr(rows, "n_columns", 1))
        )
        labels = checks.labels_of(settings.owner, y, sample_weight, rows.n_rows)
        batch = Batch(rows, labels, settings.owner, settings.n_jobs, onto is not None, header.names)
        likelihood = self._count_batch(batch, settings.likelihood, onto)
        if sample is not None:
            sample.add(batch, self._cells(rows, likelihood))
        return Statistics(labels.classes, labels.class_weights, likelihood, header), settings

    def _cells(self, rows: Any, likelihood: Any) -> Callable[[Array], Array]:
        """What gives some of these rows as plain objects, for a `Sample`."""
        return partial(likelihood.layout.cells, rows)

    def _count_batch(self, batch: Batch[Any], settings: Any, onto: State | None) -> Any:
        return self._likelihood_type.count(batch, settings)

    def _count_stream(
        self, X: Any, y: Any, sample_weight: Any, onto: State | None, sample: Sample | None
    ) -> tuple[Statistics, Settings]:
        """It is summed apart from the model, so a late fault changes nothing."""
        total, start = None, 0
        for table, labels, weights in streams.labelled_tables(X, y, sample_weight):
            with streams.from_row(start):
                more, settings = self._count(table, labels, weights, total or onto, sample)
            if total is None:
                total = State(more.copy(), settings)
            else:
                total.statistics.add(more, 1, Journal())
            if onto is None:
                total.statistics.likelihood.bound(settings.likelihood, Journal())
            start += len(table)
        assert total is not None
        return total.statistics, settings

    def calibrate(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit `calibration_` on rows that the model has not learnt. The counts don't change.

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
        >>> model.calibrate([[1, 0], [0, 1]], ["a", "b"]).calibration_ is None
        False
        """
        state = self._fitted_state()
        X, y, sample_weight = streams.labelled_in_memory(X, y, sample_weight)
        rows, settings = self._read(X, self._scorer()), state.checked(self._settings)
        labels = checks.labels_of(settings.owner, y, sample_weight, rows.n_rows)
        if not labels.class_weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        labels = labels.spelt_as(self.classes_)

        def calibrate(learnt: Statistics, journal: Journal) -> None:
            batch = Batch(rows, labels.among(learnt.classes), settings.owner, settings.n_jobs)
            journal.set(learnt, calibration=self._calibration_on(learnt, settings, batch))

        state.update(calibrate)
        return self

    def _calibration_on(self, learnt: Statistics, settings: Settings, batch: Batch[Any]) -> Any:
        return calibrating.on_other_rows(learnt, settings, batch.rows, batch.labels)

    def drop_classes(self, labels: Any) -> Self:
        """Become the model of a fit without these classes' rows.

        `min_df` and `max_features` then choose by estimated frequencies. A numeric column keeps
        its grid's step, and the calibration is not fitted again.

        Parameters
        ----------
        labels : list

        Returns
        -------
        self

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.drop_classes(["b"]).classes_.tolist()
        ['a']
        """
        state = self._fitted_state()
        if not isinstance(labels, Sized) or len(labels):
            labels = checks.declared_classes(labels, "labels")
            state.drop_classes(labels, state.checked(self._settings))
        return self

    # Answering

    def predict(self, X: Any) -> Array:
        """Each row's label: that of the greatest cost times probability; of equal ones, the first.

        It is `fallback` where that label's probability is below `min_probability`. With a
        `lineage`, it is then the label's deepest ancestor that holds so much, if one does.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings

        Returns
        -------
        array of shape (n_rows,)

        Examples
        --------
        >>> fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).predict([[1, 0]]).tolist()
        ['a']
        """
        return self._answer(X, Output.LABELS)

    def predict_lineage(self, X: Any) -> tuple[Array, Floats]:
        """The labels of `predict`, and the probability of each with all that lies under it.

        For `fallback` it is that of the best class's first rank, or 0 if nothing was known.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings

        Returns
        -------
        labels, probabilities : arrays of shape (n_rows,)

        Examples
        --------
        >>> model = fastnb.MultinomialNB(lineage="/", min_probability=0.9, fallback="?")
        >>> model = model.fit([[3, 0], [0, 3]], ["pet/cat", "pet/dog"])
        >>> model.predict_lineage([[1, 1]])[0].tolist()
        ['pet']
        """
        return self._answer(X, Output.LINEAGE)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, exact also where that rounds to zero.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings

        Returns
        -------
        array of shape (n_rows, n_classes)

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_log_proba([[1000, 0]]).round()
        array([[    0., -1386.]])
        """
        return self._answer(X, Output.LOG_PROBABILITIES)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(row, class), rows by classes. `temperature` doesn't change it.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings

        Returns
        -------
        array of shape (n_rows, n_classes)

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> np.exp(model.predict_joint_log_proba([[1, 0]]))
        array([[0.4, 0.1]])
        """
        return self._answer(X, Output.JOINT)

    def predict_top(self, X: Any, k: int) -> tuple[Array, Floats]:
        """The `k` most probable labels and their probabilities: each rows by `k`, best first.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
        k : int

        Returns
        -------
        labels, probabilities : arrays of shape (n_rows, k)

        Examples
        --------
        >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_top([[0, 1]], 2)[0].tolist()
        [['b', 'a']]
        """
        n_classes = len(self._scorer().weights.classes)
        if not (parameters.is_integer(k) and 1 <= k <= n_classes):
            raise ValueError(
                f"k must be an integer from 1 to the model's {n_classes} classes, not {k!r}."
            )
        return self._answer(X, Output.TOP, k)

    def explain(self, X: Any, top: int = 10) -> list[explaining.Explanation]:
        """For each row, the `top` features that most set its label apart from the runner-up.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
        top : int, default 10

        Returns
        -------
        list of n_rows Explanation

        Examples
        --------
        >>> model = fastnb.TextNB().fit(["cash prize", "lunch today"], ["spam", "ham"])
        >>> model.explain(["a prize"])[0].contributions[0][0]
        'prize'
        """
        checks.count("top", top)
        try:
            return explaining.explain(self, self._scorer(), X, top)
        except NoRows as empty:
            self._accept(empty)
            return []

    def top_features(self, n: int = 10) -> dict[Any, list[tuple[Any, float]]]:
        """For each class, the `n` features that most set it apart from all other classes.

        A value is log P(feature | class) - log P(feature | other classes), for a feature that the
        class has had. For a numeric column it is that ratio's average over the class. Features
        seen too rarely to mean anything, such as ids, are left out.

        Parameters
        ----------
        n : int, default 10

        Returns
        -------
        {label: list of (feature, value)}

        Examples
        --------
        >>> model = fastnb.TextNB().fit(["cash prize", "lunch today"], ["spam", "ham"])
        >>> model.top_features(1)["spam"][0][0]
        'cash'
        """
        checks.count("n", n)
        state = self._fitted_state()
        with state.lock:
            statistics, settings = state.statistics, state.checked(self._settings)
            names = self._names(statistics.header, statistics.n_columns)
            return explaining.top_features(statistics, settings, names, n)

    def importance(self, X: Any, y: Any, sample_weight: Any = None) -> dict[Any, float]:
        """The log-loss that is lost without each column, once the rest is calibrated again.

        Parameters
        ----------
        X : n_rows of what the model reads
            Best are rows that it has not learnt. Of many, a sample is judged.
        y, sample_weight : arrays of shape (n_rows,)
            Rows with a label that the model doesn't know are left out.

        Returns
        -------
        dict
            By column, largest first. A column takes its pairs with it. Documents are "text".

        Examples
        --------
        >>> from fastnb import GaussianNB
        >>> X, y = [[5, 1], [6, 2], [5, 8], [6, 9]], [0, 0, 1, 1]
        >>> list(GaussianNB().fit(X, y).importance(X, y))
        [1, 0]
        """
        return importance(self, *streams.labelled_in_memory(X, y, sample_weight))

    def _answer(self, X: Any, output: Output, k: int = 1, scorer: Scorer | None = None) -> Any:
        scorer = scorer or self._scorer()
        try:
            if type(X) is not np.ndarray and streams.is_stream(type(X)):  # type: ignore[arg-type]
                return answer_stream(self, scorer, X, output, k)
            return answer(self, scorer, X, output, k)
        except NoRows as empty:
            self._accept(empty)
            return scorer.no_answers(output, k)

    def _are_right(self, X: Any, y: Any) -> Array:
        if not len(predicted := self.predict(X)):
            return predicted
        truth = checks.labels_of(type(self).__name__, y, None, len(predicted))
        truth = truth.spelt_as(self.classes_)
        return positions(self, truth.classes, predicted) == truth.codes

    # Fitted attributes

    def _class_prior(self) -> Floats:
        prior = self._fitted_state().checked(self._settings).prior
        return prior.for_classes(self.classes_).probabilities(self.class_count_)

    @property
    def calibration_(self) -> CalibrationTable | None:
        """The factors by term and the offsets by class; None if it has never been calibrated."""
        return self._fitted_state().attribute("calibration", CalibrationTable.of)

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
        n_columns = state.statistics.n_columns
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

    @fitted
    def class_log_prior_(self, _: Any) -> Floats:
        """log P(class)."""
        return log(self._class_prior())
