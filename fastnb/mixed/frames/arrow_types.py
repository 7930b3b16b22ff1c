"""How a column of each Arrow type is read."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

from fastnb.mixed.frames.values import BOOLEANS, EMPTY, NUMBERS, STRINGS, TIMES


class Reading(NamedTuple):
    is_declared: bool
    value_type: Any
    cast_to: Any  # None if the column is read as it is
    sort: str | None  # None if no kind of column takes such values


def reading_of(given: Any) -> Reading:
    # A wide table has few types. Those of extensions may have no hash.
    return (_remembered if isinstance(given, Hashable) else _reading_of)(given)


def _reading_of(given: Any) -> Reading:
    import pyarrow as pa

    is_declared = pa.types.is_dictionary(given)
    values = given.value_type if is_declared else given
    # Few of Arrow's functions take views or half floats, and narrow indices may overflow when
    # the dictionaries of several chunks are joined.
    wider = (pa.string_view(), pa.large_string()), (pa.float16(), pa.float32())
    values = next((to for old, to in wider if old == values), values)
    wanted = pa.dictionary(pa.int32(), values) if is_declared else values
    return Reading(is_declared, values, None if given == wanted else wanted, _sort_of(values))


_remembered = lru_cache(64)(_reading_of)


def _sort_of(values: Any) -> str | None:
    from pyarrow import types

    for sort, *tests in (
        (NUMBERS, types.is_integer, types.is_floating, types.is_decimal),
        (STRINGS, types.is_string, types.is_large_string),
        (BOOLEANS, types.is_boolean),
        (TIMES, types.is_temporal),
        (EMPTY, types.is_null),
    ):
        if any(test(values) for test in tests):
            return sort
    return None
