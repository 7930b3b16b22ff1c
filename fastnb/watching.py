"""Notices a parameter that changes in place: a list, an array, a dict or a nested model."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastnb.estimator import Estimator

MOST_WATCHED = 10_000  # items; comparing more at every prediction would cost more than it does
UNCHANGING = frozenset([type(None), bool, int, float, str, tuple, frozenset])


def detached(value: Any) -> Any:
    """A copy that shares nothing which can change in place. Callables stay themselves."""
    if isinstance(value, Estimator):
        return type(value)(
            **{name: detached(item) for name, item in value.get_params(False).items()}
        )
    if type(value) is dict:
        return {key: detached(item) for key, item in value.items()}
    return value.copy() if isinstance(value, list | set | np.ndarray) else value


def _contents(value: Any) -> Any:
    """What compares equal to an earlier one, unless the value has changed."""
    if type(value) in UNCHANGING:
        return value
    if isinstance(value, list | set):
        return value.copy()
    if isinstance(value, np.ndarray) or hasattr(value, "iloc"):
        array = np.asarray(value)
        return array.tolist() if array.dtype.hasobject else array.tobytes()
    if isinstance(value, Mapping):
        return {key: _contents(item) for key, item in value.items()}
    if isinstance(value, Estimator):
        return list(map(_contents, value._arguments()))
    return id(value)


class Watched(NamedTuple):
    value: Any
    contents: Any  # when the settings were made from it
    is_large: bool

    @classmethod
    def among(cls, values: Collection[Any]) -> tuple["Watched", ...]:
        if UNCHANGING.issuperset(map(type, values)):
            return ()
        changing = (v for v in values if type(v) not in UNCHANGING and not np.isscalar(v))
        return tuple(cls(v, _contents(v), _size(v) > MOST_WATCHED) for v in changing)

    def has_changed(self) -> bool:
        return bool(_contents(self.value) != self.contents)


def _size(value: Any) -> int:
    return len(value) if isinstance(value, list | set) else getattr(value, "size", 0)
