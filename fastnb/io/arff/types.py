"""ARFF's attribute types, each of which turns an Arrow array of texts into its values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.arff.dates import DatePattern
from fastnb.io.numerals import FLOAT
from fastnb.io.reader import each_distinct, suggestion


@dataclass(eq=False)
class AttributeType:
    omitted: Any  # an array of the one value that a sparse row leaves out
    convert: Callable[[Any], Any]  # gives null for a text that is no value
    expected: Callable[[str], str]  # what such a text is not


def _numbers(texts: Any) -> Any:
    try:
        return texts.cast(pa.float64())
    except pa.ArrowInvalid:  # which doesn't say where
        is_number = pc.match_substring_regex(texts, f"^({FLOAT})$")
        return pc.if_else(is_number, texts, None).cast(pa.float64())


def _weights(texts: Any) -> Any:
    weights = _numbers(texts)
    return pc.if_else(pc.and_(pc.is_finite(weights), pc.greater_equal(weights, 0)), weights, None)


NUMERIC = AttributeType(pa.array([0.0]), _numbers, lambda _: "a number.")
STRING = AttributeType(pa.array([""]), lambda texts: texts, lambda _: "a string.")
WEIGHT = AttributeType(
    pa.array([1.0]), _weights, lambda _: "a number, or not a finite weight of 0 or more."
)


def nominal(values: list[str]) -> AttributeType:
    declared = pa.array(values, pa.string())
    listed = "The header declares {{{}}}."
    return AttributeType(
        pa.DictionaryArray.from_arrays(pa.array([0 if values else None], pa.int32()), declared),
        lambda texts: pa.DictionaryArray.from_arrays(pc.index_in(texts, declared), declared),
        lambda text: f"a declared value. {suggestion(text, values, listed)}",
    )


def date(written: str) -> AttributeType:
    pattern, kind = DatePattern(written), pa.timestamp("ms")
    return AttributeType(
        pa.array([0], kind),
        lambda texts: each_distinct(texts, pattern.parsed, kind),
        lambda _: f"a date of the pattern {shown(written)}.",
    )
