"""The estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy

from fastnb import parameters
from fastnb.engine.calibration.sample import Sample, keys_of
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import listed, locate
from fastnb.engine.inputs.matrices import NoRows, as_weights
from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.runtime.arrays import Array, Indices
from fastnb.engine.runtime.warn import type_name, warning_once
from fastnb.engine.statistics.calibration import WHOLE
from fastnb.engine.statistics.journal import Journal
from fastnb.estimator import Parameters, watch
from fastnb.kernels.score import Output
from fastnb.models import checks
from fastnb.models.base import NaiveBayes
from fastnb.models.copies import copies_in, merged
from fastnb.models.explanation import Explanation
from fastnb.models.multi_label.calibrating import calibrate
from fastnb.models.multi_label.odds import LabelOdds
from fastnb.models.multi_label.statistics import LabelStatistics
from fastnb.models.multi_label.targets import LISTS, Targets, in_form
from fastnb.models.protocol import Counting, Model
from fastnb.models.settings import Settings
from fastnb.models.state import State
from fastnb.models.tables import CalibrationTable

WEIGHT_SPAN = 1e9  # of the rows' weights; a hundred times more, and a light row passes for rounding


class MultiLabel(Model, Parameters, public=True, kw_only=False):
    """Any number of labels a row. Each label gets the answer of `model` for it against the rest.

    `y` is a list of label lists or a 0/1 matrix, dense or sparse, and `predict` answers in the same
    form. Only the parameters of `model` are used. Its `costs` are those of missing each label.
    A default `TextNB` or `MixedNB` is calibrated for all the labels together, and chooses no pairs.

    Parameters
    ----------
    model : an unfitted fastnb model

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_labels,)

    Examples
    --------
    >>> from fastnb import TextNB
    >>> model = MultiLabel(TextNB()).fit(["rain", "goal", "sun"], [["wet"], ["sport"], []])
    >>> model.predict(["goal goal rain rain", "sun"])
    [['sport', 'wet'], []]
    """

    model: Any

    _is_multi_label = True
    _statistics_type = LabelStatistics

    def predict(self, X: Any) -> Any:
        """Each row's labels: those whose odds, times their cost, are above 1.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings

        Returns
        -------
        n_rows lists of labels, or a 0/1 matrix of shape (n_rows, n_labels), as `y` was

        Examples
        --------
        >>> model = fastnb.MultiLabel(fastnb.TextNB()).fit(["rain", "goal"], [["wet"], ["sport"]])
        >>> model.predict(["rain"])
        [['wet']]
        """
        odds = self._scorer()
        return in_form(odds.of(X) > odds.bars, odds.classes, odds.form)

    def for_label(self, label: Any) -> Any:
        """A fitted model of the classes False and True, to explain, plot or export one label.

        Parameters
        ----------
        label : one of `classes_`

        Returns
        -------
        a model of the inner model's class

        Examples
        --------
        >>> model = fastnb.MultiLabel(fastnb.TextNB()).fit(["rain", "goal"], [["wet"], ["sport"]])
        >>> model.for_label("wet").predict(["rain"]).tolist()
        [True]
        """
        state, label = self._fitted_state(), parameters.plain(label)
        with state.lock:
            costs, learnt = state.checked(self._settings).rule.costs or {}, state.statistics
            if label not in (labels := learnt.each.classes.tolist()):
                raise ValueError(f"{label!r} is not among the labels {listed(self.classes_)}.")
            statistics = learnt.against_rest(np.array([labels.index(label)]))
            if shared := learnt.calibration:
                own, offset = learnt.label_calibration()[:, labels.index(label)].tolist()
                views = state.checked(self._settings).factors(learnt).items()
                factors = {name: own * factor for name, factor in views}
                statistics.calibration = replace(shared, factors=factors, offsets={True: offset})
        statistics.classes, model = np.array([False, True]), self._inner._clone()
        model.costs = {True: costs[label]} if label in costs else None
        return model._adopt(statistics)

    def explain(self, X: Any, top: int = 10) -> list[dict[Any, Explanation]]:
        """For each row, {label: why it has that} for the labels that `predict` gives.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
        top : int, default 10

        Returns
        -------
        list of n_rows {label: Explanation}

        Examples
        --------
        >>> model = fastnb.MultiLabel(fastnb.TextNB()).fit(["rain", "goal"], [["wet"], ["sport"]])
        >>> list(model.explain(["rain"])[0])
        ['wet']
        """
        checks.count("top", top)
        odds = self._scorer()
        try:
            rows = self._read(X, odds)
        except NoRows:
            return []
        given = odds.of(rows) > odds.bars
        found: list[dict[Any, Explanation]] = [{} for _ in given]
        with warning_once():
            for label, has in zip(odds.classes.tolist(), given.T, strict=True):
                if len(places := np.flatnonzero(has)):
                    whys = self.for_label(label).explain(rows.take(places), top)
                    for row, why in zip(places, whys, strict=True):
                        found[row][label] = why
        return found

    def top_features(self, n: int = 10) -> dict[Any, list[tuple[Any, float]]]:
        """For each label, the `n` features that most set its rows apart from the rest.

        Parameters
        ----------
        n : int, default 10

        Returns
        -------
        {label: list of (feature, value)}
        """
        labels = self.classes_.tolist()
        return {label: self.for_label(label).top_features(n)[True] for label in labels}

    def calibrate(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit `calibration_` on rows that the model has not learnt. The counts don't change.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
        y : n_rows lists of labels, or a 0/1 matrix of shape (n_rows, n_labels)
        sample_weight : array of shape (n_rows,), optional

        Returns
        -------
        self
        """
        state, odds = self._fitted_state(), self._scorer()
        X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
        rows, targets = self._read(X, odds), Targets.of(y, odds.form).spelt_as(odds.classes)
        checks.same_length(rows.n_rows, targets.n_rows)
        if len(unknown := targets.classes[locate(odds.classes, targets.classes) < 0]):
            raise ValueError(f"{listed(unknown)} are not among the labels {listed(odds.classes)}.")
        settings = state.checked(self._settings)
        batch = _as_one_class(rows, sample_weight, settings)
        if not batch.labels.class_weights.any():
            raise ValueError("sample_weight must have a weight above zero.")

        given = settings, batch, targets, keys_of(0, rows.n_rows), False
        state.update(lambda _, journal: calibrate(state.statistics, *given, journal))
        return self

    @property
    def calibration_(self) -> CalibrationTable | None:
        """The factors that the labels share, and each one's offset and factor, "label NAME"."""

        def table(learnt: LabelStatistics) -> CalibrationTable | None:
            if (shared := CalibrationTable.of(learnt)) is None:
                return None
            labels = learnt.each.classes.tolist()
            factors, offsets = learnt.label_calibration().tolist()
            own = {f"label {name}": {WHOLE: f} for name, f in zip(labels, factors, strict=True)}
            return CalibrationTable(shared.factors | own, dict(zip(labels, offsets, strict=True)))

        return self._fitted_state().attribute("calibration", table)

    # The parameters are the inner model's

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's argument, and that model's own.

        Parameters
        ----------
        deep : bool, default True
            Whether to give the latter, as model__name.
        """
        inner = self.model.get_params() if deep and isinstance(self.model, NaiveBayes) else {}
        return {"model": self.model} | {f"model__{name}": value for name, value in inner.items()}

    def set_params(self, **params: Any) -> Self:
        """Replace the model, or its arguments."""
        inner = {k: params.pop(k) for k in list(params) if k.startswith("model__")}
        super().set_params(**params)
        if inner:
            self.model.set_params(**{k.removeprefix("model__"): v for k, v in inner.items()})
        return self

    @property
    def _inner(self) -> NaiveBayes:
        if not isinstance(model := self.model, NaiveBayes):
            raise TypeError(f"MultiLabel needs one of fastnb's models, not a {type_name(model)}.")
        return model

    @property
    def _reads(self) -> str:
        return self._inner._reads

    def _clone(self, **changes: Any) -> Self:
        return type(self)(self._inner._clone(**changes))

    def _settled(self, X: Any) -> Self:
        return type(self)(self._inner._settled(X))

    def _named_kinds(self, labels: list[Any] | None = None) -> dict[Any, Any]:
        return self._inner._named_kinds(labels)

    def _counting(self) -> Counting:
        return self._inner._counting()

    def _settings(self, n_columns: int = 1) -> Settings:
        settings = self._inner._settings(n_columns)
        if settings.rule.lineage or self._inner._kind == "SequenceNB":
            raise ValueError("In a MultiLabel, the model can have no lineage, nor be a SequenceNB.")
        has_prior = settings.prior.named or settings.prior.given is not None
        if has_prior or settings.rule.min_probability:
            raise ValueError(
                "In a MultiLabel, a label is given or not, so the model can have no "
                "min_probability, and no prior but 'uniform'. Use costs."
            )
        if self._counting().is_bounded:
            raise ValueError("A MultiLabel subtracts counts, so it can have no max_terms.")
        return settings._replace(watched=watch([self.model]))

    # The stages

    def _new_sample(self, first_row: int = 0) -> Sample | None:
        return self._inner._new_sample(first_row)

    def _calibrate(self, statistics: Any, settings: Settings, sample: Sample, recount: Any) -> None:
        """No pairs are chosen, so nothing is counted again."""
        if sample.drawn is not None:
            cells, labels, keys = sample.drawn
            rows = self._read(cells[:, 0] if self._reads == "text" else cells[:, :-1])
            if (copies := copies_in(rows, statistics.likelihood.layout)) is not None:
                alike = np.unique(list(map(repr, cells[:, -1])), return_inverse=True)[1]
                labels = merged(labels, copies, alike)
            batch = Batch(rows, labels, settings.owner, settings.n_jobs)
            targets = Targets.of(cells[:, -1], LISTS)
            calibrate(statistics, settings, batch, targets, keys, True, Journal())

    def _read(self, X: Any, scorer: LabelOdds | None = None) -> Any:
        return self._inner._read(X, scorer.scorers[0] if scorer else None)

    def _count(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        onto: State | None = None,
        sample: Sample | None = None,
    ) -> tuple[LabelStatistics, Settings]:
        """The rows are counted all together, and then under each of their labels."""
        # A stream is read whole, since y may be a sparse matrix.
        model, (X, y, sample_weight) = self._inner, labelled_in_memory(X, y, sample_weight)
        rows, _ = model._read_to_count(X, onto)
        targets = Targets.of(y, onto.statistics.form if onto else None)
        checks.same_length(rows.n_rows, targets.n_rows)
        weights = as_weights(sample_weight, rows.n_rows)
        if weights is not None and weights[weights < weights.max() / WEIGHT_SPAN].any():
            raise ValueError(
                "Some sample weights are under a billionth of the largest. A MultiLabel subtracts "
                "each label's rows from all the rows, so rounding would lose them. Make them 0."
            )
        settings = onto.checked(self._settings) if onto else None
        named = X if model._reads == "matrix" else rows  # a matrix has lost its columns' names
        whole, _ = model._count(named, np.zeros(rows.n_rows, int), weights, onto)
        settings, each = settings or self._settings(whole.n_columns), None
        if len(targets.rows):
            labelled = rows.take(targets.rows), targets.classes[targets.codes]
            repeated = None if weights is None else weights[targets.rows]
            each, _ = model._count(*labelled, repeated, State(whole, settings))
        if sample is not None:

            def cells_of(some: Indices) -> Array:
                """The last column has each row's labels."""
                layout = whole.likelihood.layout
                cells = layout.cells(rows, some) if layout else rows.cells(some)
                return np.column_stack([cells, np.fromiter(targets.take(some).lists(), object)])

            sample.add(_as_one_class(rows, weights, settings), cells_of)
        return LabelStatistics.of(whole, each, targets, is_increment=onto is not None), settings

    def _accept(self, empty: NoRows, y: Any = (), sample_weight: Any = None) -> None:
        super()._accept(empty, range(Targets.of(y).n_rows), sample_weight)

    def _derive(self, statistics: Any, settings: Settings) -> LabelOdds:
        return LabelOdds(self._inner, statistics, settings)

    def _answer(self, X: Any, output: Output, k: int = 1, scorer: LabelOdds | None = None) -> Any:
        odds = scorer or self._scorer()
        if output == Output.LABELS:
            return in_form(odds.of(X) > odds.bars, odds.classes, LISTS)
        return scipy.special.expit(odds.of(X)) if output == Output.PROBABILITIES else odds.of(X)

    def _are_right(self, X: Any, y: Any) -> Array:
        odds = self._scorer()
        given, truth = odds.of(X) > odds.bars, Targets.of(y, odds.form).spelt_as(odds.classes)
        checks.same_length(len(given), truth.n_rows)
        codes = locate(odds.classes, truth.classes)[truth.codes]
        is_known = codes >= 0
        found = truth.rows[is_known][given[truth.rows[is_known], codes[is_known]]]
        n_found, n_true = (np.bincount(rows, minlength=len(given)) for rows in (found, truth.rows))
        return (n_found == given.sum(axis=1)) & (n_found == n_true)


def _as_one_class(rows: Any, weights: Any, settings: Settings) -> Batch[Any]:
    labels = checks.labels_of(settings.owner, np.zeros(rows.n_rows, int), weights, rows.n_rows)
    return Batch(rows, labels, settings.owner, settings.n_jobs)
