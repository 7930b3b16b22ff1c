"""What every model is to the layers above, besides its public API.

Evaluation, clusters, exports, plots and the command line use the members of `Model`, and never ask
for a model's class. The underscores only keep them out of the public API.

    X --_read--> rows --_count--> Statistics --Settings.scorer--> Scorer --_answer--> answers
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, Self

from fastnb.engine.runtime.warn import type_name
from fastnb.estimator import Classifier
from fastnb.kernels.score import Output
from fastnb.models.settings import Settings
from fastnb.models.state import State

KINDS: dict[str, Any] = {}  # the public classes: the only ones that a file can name


class Counting(NamedTuple):
    """What may be done with a model's statistics."""

    options: Any  # equal for two settled models if either can score with the other's statistics
    is_bounded: bool = False  # learning may drop some, so that they don't add up
    subtracts_exactly: bool = False  # forgetting rows leaves no trace of them


class Model(Classifier, ABC):
    _kind: ClassVar[str]  # the public class's name, which a subclass keeps
    _is_multi_label: ClassVar[bool] = False
    _reading: dict[str, Any] | None = None  # the command line's notes on its files, saved as JSON

    def __init_subclass__(cls, public: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if public:
            cls._kind = cls.__name__
            KINDS[cls._kind] = cls

    # Parameters

    @property
    @abstractmethod
    def _inner(self) -> Any:
        """The model that has the parameters: this one, or the one that a MultiLabel was given."""

    @property
    def _reads(self) -> Literal["matrix", "text", "table"]:
        """The form of X."""
        return self._inner._input.form

    def _overridden(self, *names: str) -> list[str]:
        """Those of these methods that a user's subclass has replaced."""
        public = KINDS[self._kind]
        return [name for name in names if getattr(type(self), name) is not getattr(public, name)]

    @abstractmethod
    def _clone(self, **changes: Any) -> Self:
        """An unfitted model with the same parameters, but for these changes to `_inner`'s."""

    def _settled(self, X: Any) -> Self:
        """A clone whose counts of any subsets of these rows can be merged."""
        return self._clone()

    def _named_kinds(self, labels: list[Any] | None = None) -> dict[Any, Any]:
        """A table's `columns` parameter, checked: alone, or against the labels of the columns."""
        return {}

    @abstractmethod
    def _settings(self, n_columns: int = 1) -> Settings:
        """The parameters, checked for so many columns. They derive weights from any statistics."""

    @abstractmethod
    def _counting(self) -> Counting: ...

    # The stages

    @abstractmethod
    def _read(self, X: Any, scorer: Any = None) -> Any:
        """X, read once for many uses, and checked against a scorer's columns if there is one.

        It has `n_rows`, and `take(rows)` gives its like.
        """

    @abstractmethod
    def _fitted_state(self) -> State:
        """Its `statistics` and their `lock`. A MultiLabel's are all its rows, as one class."""

    @abstractmethod
    def _scorer(self) -> Any:
        """All that a prediction reads: a `Scorer`, or a MultiLabel's `LabelOdds`.

        It stays as it is while the model goes on learning.
        """

    @abstractmethod
    def _answer(self, X: Any, output: Output, k: int = 1, scorer: Any = None) -> Any:
        """By its own scorer or another. A MultiLabel's LABELS are lists, its JOINT log odds."""


def require_model(model: Any) -> Model:
    """Refuse what isn't one of fastnb's models."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be one of fastnb's, not a {type_name(model)}.")
    return model
