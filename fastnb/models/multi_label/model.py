"""The estimator."""

from typing import Any, Self

import numpy as np
import scipy

from fastnb import parameters
from fastnb.engine.inputs.labels import listed, locate
from fastnb.engine.inputs.matrices import NoRows, as_weights
from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.runtime.arrays import Array, Floats, arranged
from fastnb.engine.runtime.warn import type_name, warn, warning_once
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.record import Record
from fastnb.kernels.read import Matrix
from fastnb.kernels.score import Output
from fastnb.mixed.frames.frame import as_frame
from fastnb.models import archive, checks, saving, tables
from fastnb.models.base import NaiveBayes
from fastnb.models.explanation import Explanation
from fastnb.models.multi_label.odds import LabelOdds
from fastnb.models.multi_label.state import LabelState
from fastnb.models.multi_label.targets import LISTS, Targets, in_form
from fastnb.models.protocol import Counting, Model
from fastnb.models.rules import Rule
from fastnb.models.settings import Settings
from fastnb.models.state import State
from fastnb.watching import Watched, detached

WEIGHT_SPAN = 1e9  # of the rows' weights; a hundred times more, and a light row passes for rounding


class MultiLabel(Model, public=True):
    """Any number of labels a row. Each label gets the answer of `model` for it against the rest.

    `y` is a list of label lists or a 0/1 matrix, dense or sparse, and `predict` answers in the same
    form. Only the parameters of `model` are used. Its `costs` are those of missing each label.

    Examples
    --------
    >>> from fastnb import TextNB
    >>> model = MultiLabel(TextNB()).fit(["rain", "goal", "sun"], [["wet"], ["sport"], []])
    >>> model.predict(["goal goal rain rain", "sun"])
    [['sport', 'wet'], []]
    """

    _is_multi_label = True
    _state: LabelState | None = None

    def __init__(self, model: Any) -> None:
        self.model = model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's argument and, if `deep`, its own as model__name."""
        inner = self.model.get_params() if deep and isinstance(self.model, NaiveBayes) else {}
        return {"model": self.model} | {f"model__{name}": value for name, value in inner.items()}

    def set_params(self, **params: Any) -> Self:
        """Replace the model, or its arguments."""
        inner = {k: params.pop(k) for k in list(params) if k.startswith("model__")}
        super().set_params(**params)
        if inner:
            self.model.set_params(**{k.removeprefix("model__"): v for k, v in inner.items()})
        return self

    # Learning

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone."""
        state = self._learnt(None, X, y, sample_weight, 1)
        if not len(state.classes):
            raise ValueError("y has no label in any row.")
        settings = self._settings_of(state)
        settings._replace(rule=Rule()).check_whole(state.statistics)
        settings.check_classes(state.classes)
        self._state = state
        vars(self).pop("tuning_", None)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from these rows too. New labels may come, unless `classes` has declared all."""
        declared = None if classes is None else checks.declared_classes(classes)
        try:
            self._state = self._learnt(self._state, X, y, sample_weight, 1, declared)
        except NoRows:
            checks.no_labels(range(Targets.of(y).n_rows), sample_weight)
        return self

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Unlearn rows, given as they were learnt."""
        try:
            self._learnt(self._fitted_state(), X, y, sample_weight, -1)
        except NoRows:
            checks.no_labels(range(Targets.of(y).n_rows), sample_weight)
        return self

    def merge(self, other: Self) -> Self:
        """Learn all that `other` has learnt, keeping this model's parameters."""
        if not isinstance(other, MultiLabel):
            raise ValueError(f"A MultiLabel can't be merged with a {type_name(other)}.")
        checks.mergeable(self._inner, other.model)
        if (theirs := other._state) is None:
            return self
        with theirs.lock:
            whole, each = theirs.statistics.copy(), theirs.each.copy()
        state = self._state or LabelState(whole, theirs.form, theirs.width, each)
        whole.likelihood.require_counted_by(self._settings_of(state).likelihood)
        state.require_like(theirs.form, theirs.width)
        checks.same_shape(
            self.model._kind, state.statistics, whole.header, whole.likelihood.n_columns
        )

        def add(statistics: Statistics, journal: Journal) -> None:
            statistics.add(whole, 1, journal)
            state.each.add(each, 1, journal)

        if state.statistics is not whole:
            state.update(add)
        self._state = state
        return self

    def decay(self, factor: float) -> Self:
        """Multiply the weight of every row learnt so far by `factor`, which is in (0, 1]."""
        state, factor = self._fitted_state(), checks.decay_factor(factor)
        state.update(
            lambda whole, journal: journal.set(
                state, statistics=whole.copy(factor), each=state.each.copy(factor)
            )
        )
        return self

    def _learnt(
        self,
        state: LabelState | None,
        X: Any,
        y: Any,
        sample_weight: Any,
        sign: int,
        declared: Array | None = None,
    ) -> LabelState:
        """The rows are counted all together, and then under each of their labels."""
        model = self._inner
        X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
        layout = state and state.statistics.likelihood.layout
        rows = as_frame(X, layout.kinds) if layout else model._rows(X)
        targets = y if isinstance(y, Targets) else Targets.of(y, state.form if state else None)
        checks.label_vector(self._kind, np.zeros(targets.n_rows), rows.n_rows)
        weights = as_weights(sample_weight, rows.n_rows)
        if weights is not None and weights[weights < weights.max() / WEIGHT_SPAN].any():
            warn(
                "Some sample weights are under a billionth of the largest. A MultiLabel subtracts "
                "each label's rows from all the rows, so rounding may lose the light ones."
            )
        width = 0 if targets.form == LISTS else len(targets.classes)
        if state is not None:
            state.require_like(targets.form, width)
            self._settings_of(state)
        named = X if isinstance(rows, Matrix) else rows  # a matrix has lost its columns' names
        whole, _ = model._count(named, np.zeros(rows.n_rows, int), weights, state)
        own = state or LabelState(whole, targets.form, width)
        settings = self._settings_of(own)

        def change(statistics: Statistics, journal: Journal) -> None:
            if state is not None:
                statistics.add(whole, sign, journal)
            if declared is not None:
                own.each.declare(declared, journal)
            if len(targets.rows):
                labelled = rows.take(targets.rows), targets.classes[targets.codes]
                more, _ = model._count(
                    *labelled, None if weights is None else weights[targets.rows], own
                )
                own.each.add(more, sign, journal)
            own.warn_of_doubts(settings)

        own.update(change)
        own.excused.update(settings.named_labels())
        return own

    # Answering

    def predict(self, X: Any) -> Any:
        """Each row's labels: those whose odds, times their cost, are above 1."""
        odds = self._scorer()
        return in_form(self._log_odds(odds, X) > odds.bars, odds.classes, odds.form)

    def predict_proba(self, X: Any) -> Floats:
        """Each label's probability, rows by labels, in the order of `classes_`."""
        return scipy.special.expit(self._log_odds(self._scorer(), X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, whose labels are all right."""
        odds = self._scorer()
        given, truth = self._log_odds(odds, X) > odds.bars, Targets.of(y, odds.form)
        checks.label_vector(self._kind, np.zeros(truth.n_rows), len(given))
        codes = locate(odds.classes, truth.classes)[truth.codes]
        found = np.bincount(truth.rows, given[truth.rows, codes] & (codes >= 0), len(given))
        is_right = (found == given.sum(axis=1)) & (
            found == np.bincount(truth.rows, minlength=len(given))
        )
        return float(np.average(is_right, weights=as_weights(sample_weight, len(given))))

    def for_label(self, label: Any) -> Any:
        """A fitted model of the classes False and True, to explain, plot or export one label."""
        state, label = self._fitted_state(), parameters.plain(label)
        with state.lock:
            costs, labels = self._settings_of(state).rule.costs or {}, state.classes.tolist()
            if label not in labels:
                raise ValueError(f"{label!r} is not among the labels {listed(state.classes)}.")
            statistics = state.against_rest(np.array([labels.index(label)]))
        statistics.classes, model = np.array([False, True]), detached(self.model)
        model.costs = {True: costs[label]} if label in costs else None
        model._state = State(statistics)
        return model

    def explain(self, X: Any, top: int = 10) -> list[dict[Any, Explanation]]:
        """For each row, {label: why it has that} for the labels that `predict` gives."""
        checks.count("top", top)
        odds = self._scorer()
        try:
            rows = odds.rows(X)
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
        """For each label, the `n` features that most set its rows apart from the rest."""
        return {own: self.for_label(own).top_features(n)[True] for own in self.classes_.tolist()}

    def _log_odds(self, odds: LabelOdds, X: Any) -> Floats:
        try:
            return odds.of(X)
        except NoRows:
            return np.zeros((0, len(odds.classes)))

    # Saving and state

    def save(self, path: archive.File, *, mmap: bool = False) -> None:
        """Write the model to a path, atomically, or to a binary file object."""
        self._settings_of(self._fitted_state())
        saving.save(self, path, mmap)

    def __getstate__(self) -> dict[str, Any]:
        return saving.pickled(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        saving.unpickle(self, state)

    def _read_state(self, record: Record) -> None:
        self._state = LabelState.read(record, self._inner._likelihood_type)
        self._state.excused.update(map(parameters.plain, self.model.costs or ()))

    def _repr_html_(self) -> str:
        return tables.of_model(self)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "model" and self._state is not None:
            self._state.drop_settings()

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    @property
    def _inner(self) -> NaiveBayes:
        if not isinstance(self.model, NaiveBayes):
            raise TypeError(
                f"MultiLabel needs one of fastnb's models, not a {type_name(self.model)}."
            )
        return self.model

    def _reader(self, state: LabelState) -> Any:
        """A fitted model of one class, which reads rows as this one does."""
        model = detached(self.model)
        model.costs, model._state = None, State(state.statistics)
        return model

    def _fitted_state(self) -> LabelState:
        if self._state is None:
            raise self._not_fitted()
        return self._state

    def _settings_of(self, state: LabelState) -> Settings:
        return state.checked(self._settings)

    def _settings(self, n_columns: int = 1) -> Settings:
        settings = self._inner._settings(n_columns)
        if (
            settings.rule.min_probability
            or settings.prior.named
            or settings.prior.given is not None
        ):
            raise ValueError(
                "In a MultiLabel, a label is given or not, so the model can have no "
                "min_probability, and no prior but 'uniform'. Use costs."
            )
        if self._counting().is_bounded:
            raise ValueError("A MultiLabel subtracts counts, so it can have no max_terms.")
        return settings._replace(watched=Watched.among([self.model]))

    def _clone(self, **changes: Any) -> Self:
        return type(self)(self._inner._clone(**changes))

    def _settled(self, X: Any) -> Self:
        return type(self)(self._inner._settled(X))

    def _named_kinds(self, labels: list[Any] | None = None) -> dict[Any, Any]:
        return self._inner._named_kinds(labels)

    def _counting(self) -> Counting:
        return self._inner._counting()

    def _read(self, X: Any, scorer: LabelOdds | None = None) -> Any:
        return self._inner._read(X) if scorer is None else scorer.rows(X)

    def _answer(self, X: Any, output: Output, k: int = 1, scorer: LabelOdds | None = None) -> Any:
        odds = scorer or self._scorer()
        logs = self._log_odds(odds, X)
        if output == Output.LABELS:
            return in_form(logs > odds.bars, odds.classes, LISTS)
        return scipy.special.expit(logs) if output == Output.PROBABILITIES else logs

    def _scorer(self) -> LabelOdds:
        state = self._fitted_state()
        with state.lock:
            settings = self._settings_of(state)
            if state.odds is None or state.odds[0] is not settings:
                settings.check_classes(state.classes, excused=state.excused)
                state.odds = settings, LabelOdds(self.model, state, settings)
            return state.odds[1]

    @property
    def classes_(self) -> Array:
        """The labels, sorted. Those of a matrix are its columns' numbers."""
        return self._fitted_state().classes.copy()

    @property
    def class_count_(self) -> Floats:
        """The weight of each label's rows."""
        state = self._fitted_state()
        return arranged(state.each.class_weights, locate(state.each.classes, state.classes))
