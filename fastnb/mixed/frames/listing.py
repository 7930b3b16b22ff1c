"""A column's distinct values as keys. The columns of a wide table often list the same few."""

from functools import lru_cache
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Indices
from fastnb.engine.runtime.locks import cached_property
from fastnb.mixed.frames.values import Spellings, key_of

FEW_VALUES, SHORT = 16, 32  # what is remembered stays small: values, and characters in each
PLAIN = (bool, int, type(None))  # other types whose equal values have equal keys


class Listing:
    """It may be shared, so nothing in it is to be changed."""

    def __init__(self, *values: Any) -> None:
        self.values, self.keys = values, list(map(key_of, values))
        self._spellings: dict[str, Spellings] = {}

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Of each distinct key, in order; 0 is the empty key of a missing value."""
        return {key: number for number, key in enumerate(dict.fromkeys(["", *self.keys]))}

    @cached_property
    def number_of_code(self) -> Indices:
        return np.array([self.numbers[key] for key in self.keys], np.intp)

    @cached_property
    def is_in_order(self) -> bool:
        """Whether code c has the number c + 1, but for missing values at the end."""
        return self.keys[: len(self.present)] == list(self.present) and not any(
            self.keys[len(self.present) :]
        )

    @cached_property
    def present(self) -> dict[str, None]:
        """The distinct keys but the empty one."""
        return dict.fromkeys(filter(None, self.keys))

    def spellings(self, sort: str) -> Spellings:
        """A copy, which the caller may change."""
        if sort not in self._spellings:
            self._spellings[sort] = Spellings.of(sort, self.keys, self.values)
        return self._spellings[sort].copy()


_remembered = lru_cache(256, typed=True)(Listing)


def listing_of(values: list[Any]) -> Listing:
    if len(values) > FEW_VALUES:
        return Listing(*values)
    for value in values:
        if not (len(value) <= SHORT if type(value) is str else type(value) in PLAIN):
            return Listing(*values)
    return _remembered(*values)
