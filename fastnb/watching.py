"""Notices a parameter that changes in place: a list, an array, a dict or a nested model."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastnb.estimator import Estimator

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


def _contents(value: Any, is_kept: bool) -> Any:
    """What compares equal to an earlier one, unless the value has changed.

    Only one that `is_kept` is a copy, so that a look at a large array costs one pass over it.
    """
    if type(value) in UNCHANGING:
        return value
    if isinstance(value, list | set):
        return value.copy() if is_kept else value
    if isinstance(value, np.ndarray) or hasattr(value, "iloc"):
        if (array := np.asarray(value).ravel()).dtype.hasobject:
            return array.tolist()
        return bytearray(array.view(np.uint8).data) if is_kept else array.view(np.uint8).data
    if isinstance(value, Mapping):
        return {key: _contents(item, is_kept) for key, item in value.items()}
    if isinstance(value, Estimator):
        return [_contents(item, is_kept) for item in value._arguments()]
    return id(value)


class Watched(NamedTuple):
    value: Any
    contents: Any  # when the settings were made from it

    @classmethod
    def among(cls, values: Collection[Any]) -> tuple["Watched", ...]:
        if UNCHANGING.issuperset(map(type, values)):
            return ()
        changing = (v for v in values if type(v) not in UNCHANGING and not np.isscalar(v))
        return tuple(cls(value, _contents(value, is_kept=True)) for value in changing)

    def has_changed(self) -> bool:
        return bool(self.contents != _contents(self.value, is_kept=False))
