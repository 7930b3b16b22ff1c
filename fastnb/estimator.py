"""Parameters and scikit-learn's estimator protocol, without importing scikit-learn."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, make_dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

UNCHANGING = frozenset([type(None), bool, int, float, str, tuple, frozenset])

Watched = list[tuple[Any, Any]]  # parameters that can change in place, and what each held


class NotFittedError(ValueError, AttributeError):
    """The estimator has learnt nothing yet."""


class DataConversionWarning(UserWarning):
    """Input was given another shape."""


def as_scikit_learn_has_it(ours: type[Any]) -> type[Any]:
    """scikit-learn's class of that name if the program has loaded it, and so could catch it."""
    return getattr(sys.modules.get("sklearn.exceptions"), ours.__name__, ours)


@functools.lru_cache
def _defaults_of(cls: Any) -> dict[str, Any]:
    """The constructor's parameters, in order, with their defaults."""
    return {
        name: parameter.default
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


defaults_of: Callable[[Any], dict[str, Any]] = _defaults_of


@dataclass_transform(eq_default=False, kw_only_default=True)
class Parameters:
    """A `public` subclass's constructor takes its annotated attributes, and then its bases'.

    It is not made a dataclass, since Dask would hash and rebuild it by its parameters alone.
    """

    def __init_subclass__(cls, public: bool = False, kw_only: bool = True, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if not public:
            return
        fields: dict[str, Any] = {}
        for base in cls.__mro__:
            for name, hint in inspect.get_annotations(base).items():
                if name == "_" or not name.startswith("_"):  # the first is for KW_ONLY
                    fields.setdefault(name, (name, hint, getattr(cls, name, MISSING)))
        made = make_dataclass(cls.__name__, fields.values(), eq=False, repr=False, kw_only=kw_only)
        cls.__init__ = vars(made)["__init__"]  # type: ignore[method-assign]


class Estimator:
    """Keeps its constructor's arguments as attributes, and checks them only when it uses them."""

    # The arguments besides X and y that scikit-learn may route to each method.
    _routed: ClassVar[dict[str, tuple[str, ...]]] = {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name.

        Parameters
        ----------
        deep : bool, default True

        Returns
        -------
        dict
        """
        return {name: getattr(self, name) for name in sorted(defaults_of(type(self)))}

    def _arguments(self) -> list[Any]:
        """Quicker than `get_params`, and with those that a subclass's constructor doesn't take."""
        return [value for name, value in vars(self).copy().items() if name[0] != "_" != name[-1]]

    def set_params(self, **params: Any) -> Self:
        """Replace constructor arguments.

        Parameters
        ----------
        **params : the constructor's

        Returns
        -------
        self

        Examples
        --------
        >>> fastnb.MultinomialNB().set_params(alpha=2)
        MultinomialNB(alpha=2)
        """
        known = defaults_of(type(self))
        for name in params:
            if name not in known:
                raise ValueError(
                    f"Invalid parameter {name!r} for estimator {self!r}. "
                    f"Valid parameters are: {sorted(known)}."
                )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = defaults_of(type(self))
        shown = {name: repr(value) for name, value in self.get_params(False).items()}
        changed = (f"{name}={text}" for name, text in shown.items() if text != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def _not_fitted(self) -> Exception:
        return as_scikit_learn_has_it(NotFittedError)(
            f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
        )

    def get_metadata_routing(self) -> Any:
        """What this estimator asks of scikit-learn's metadata routing."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if "_metadata_request" in vars(self):
            return get_routing_for_object(vars(self)["_metadata_request"])
        request = MetadataRequest(owner=type(self).__name__)
        for method, names in self._routed.items():
            for name in names:
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def _request(self, method: str, aliases: dict[str, bool | str | None]) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "This method is only available when metadata routing is enabled, with "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in self._routed[method]:
                raise TypeError(
                    f"{method} takes the metadata {self._routed[method]}, not {name!r}."
                )
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request  # the name under which scikit-learn's clone copies it
        return self


class Classifier(Estimator):
    _routed: ClassVar[dict[str, tuple[str, ...]]] = {
        "fit": ("sample_weight",),
        "partial_fit": ("classes", "sample_weight"),
        "score": ("sample_weight",),
    }
    _estimator_type = "classifier"  # what scikit-learn looks for before version 1.6
    _input_tags: ClassVar[tuple[str, ...]] = ("two_d_array",)
    _poor_score: ClassVar[bool] = True  # on the real-valued blobs that scikit-learn checks with

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(**{"two_d_array": False} | dict.fromkeys(self._input_tags, True))
        ours, target = ClassifierTags(poor_score=self._poor_score), TargetTags(required=True)
        return Tags("classifier", target, classifier_tags=ours, input_tags=inputs)

    def _more_tags(self) -> dict[str, Any]:
        """Before version 1.6, scikit-learn reads its tags from here."""
        types = {"two_d_array": "2darray", "string": "string", "categorical": "categorical"}
        return {
            "X_types": [kind for tag, kind in types.items() if tag in self._input_tags],
            "allow_nan": "allow_nan" in self._input_tags,
            "poor_score": self._poor_score,
            "requires_positive_X": "positive_only" in self._input_tags,
            "requires_y": True,
        }

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn to route `sample_weight` to `fit`."""
        return self._request("fit", aliases)

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn to route `classes` or `sample_weight` to `partial_fit`."""
        return self._request("partial_fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn to route `sample_weight` to `score`."""
        return self._request("score", aliases)


def detached(value: Any) -> Any:
    """A parameter's copy, sharing nothing that can change in place. Callables stay themselves."""
    if isinstance(value, Estimator):
        return type(value)(**detached(value.get_params(False)))
    if type(value) is dict:
        return {key: detached(item) for key, item in value.items()}
    return value.copy() if isinstance(value, list | set | np.ndarray) else value


def watch(values: Iterable[Any]) -> Watched:
    """Note the contents of any list, array, dict or nested model, for `has_changed`."""
    return [(value, _contents(value)) for value in values if type(value) not in UNCHANGING]


def has_changed(watched: Watched) -> bool:
    return any(_contents(value) != contents for value, contents in watched)


def _contents(value: Any) -> Any:
    """What compares equal to an earlier one, unless the value has changed."""
    if type(value) in UNCHANGING:
        return value
    if isinstance(value, list | set):
        return value.copy()
    if isinstance(value, np.ndarray) or hasattr(value, "iloc"):
        return array.tolist() if (array := np.asarray(value)).dtype.hasobject else array.tobytes()
    if isinstance(value, Mapping):
        return {key: _contents(item) for key, item in value.items()}
    if isinstance(value, Estimator):
        return list(map(_contents, value._arguments()))
    return id(value)
