"""The part of every model that holds what it has learnt, and derives weights from that."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs.frames import NO_HEADER, Header
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.likelihood import Block
from fastnb.estimator import Classifier
from fastnb.models.state import Prior, Settings, State
from fastnb.watching import Watched

T = TypeVar("T")


class Fitted(Classifier, ABC):
    n_jobs: int | None
    temperature: float

    _block_type: ClassVar[type[Block]]
    _state: State | None = None

    @abstractmethod
    def _block_settings(self, n_columns: int) -> Any:
        """The checked parameters that counting and the weights depend on."""

    @abstractmethod
    def _prior(self) -> Prior:
        """The checked parameters of the class probabilities."""

    def _adds_prior(self, n_classes: int) -> bool:
        return True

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
        state.notice_changes()
        return state

    def _check_settings(self, n_columns: int) -> Settings:
        temperature, n_jobs = parameters.temperature(self), parameters.n_jobs(self)
        watched = Watched.among(self._arguments())
        return Settings(
            self._block_settings(n_columns), self._prior(), temperature, n_jobs, watched
        )

    def _settings(self, state: State) -> Settings:
        state.notice_changes()
        settings = state.settings
        if settings is None:
            with state.lock:
                settings = state.settings = self._check_settings(state.statistics.block.n_columns)
        return settings

    def _scorer(self) -> Scorer:
        state = self._state
        if state is None:
            raise self._not_fitted()
        state.notice_changes()
        return state.scorer or self._refresh(state)

    def _refresh(self, state: State) -> Scorer:
        with state.lock:
            if state.scorer is None:
                statistics = state.statistics
                if not len(statistics.classes):
                    raise self._not_fitted()
                state.scorer = self._derive(statistics, self._settings(state))
            return state.scorer

    def _derive(self, statistics: Statistics, settings: Settings) -> Scorer:
        weights = statistics.class_weights
        start = log_prior = log(settings.prior.probabilities(weights))
        if not self._adds_prior(len(weights)):  # then nothing else rules out a class without rows
            start = np.where((weights > 0) | ~weights.any(), 0.0, -np.inf)
            log_prior = log_prior + start if (log_prior + start).max() > -np.inf else start
        return Scorer(
            statistics.classes,
            statistics.header,
            statistics.block.parts(settings.block, weights),
            log_prior,
            start,
            settings.temperature,
            settings.n_jobs,
        )

    def _attribute(self, name: str, make: Callable[[Any], T]) -> T:
        """A fitted attribute, made from the block once for each state of the model.

        It is read-only, because writing to it couldn't change the model.
        """
        state = self._fitted_state()
        with state.lock:
            if name not in state.attributes:
                value = state.attributes[name] = make(state.statistics.block)
                for array in value if isinstance(value, list) else [value]:
                    if isinstance(array, np.ndarray):
                        array.flags.writeable = False
            return state.attributes[name]

    def _part(self) -> Any:
        return self._scorer().parts[0]

    def _class_prior(self) -> Floats:
        state = self._fitted_state()
        return self._settings(state).prior.probabilities(state.statistics.class_weights).copy()

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return self._attribute("classes", lambda _: self._fitted_state().statistics.classes.copy())

    @property
    def class_count_(self) -> Floats:
        """The weight of each class's rows."""
        state = self._fitted_state()
        return self._attribute("class_count", lambda _: state.statistics.class_weights.copy())

    @property
    def n_features_in_(self) -> int:
        """The number of columns."""
        return self._fitted_state().statistics.block.n_columns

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
        header = NO_HEADER if names is None else Header.of_keys(names)
        if names is not None and len(header.names or ()) != self.n_features_in_:
            raise ValueError(f"feature_names_in_ must be None or {self.n_features_in_} strings.")
        self._fitted_state().update(lambda statistics, log: log.set(statistics, header=header))

    @feature_names_in_.deleter
    def feature_names_in_(self) -> None:
        self.feature_names_in_ = None
