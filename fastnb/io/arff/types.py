"""ARFF's attribute types, each of which turns an Arrow array of texts into its values."""

import difflib
from abc import ABC, abstractmethod
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.arff.dates import DatePattern


class CellError(Exception):
    """The place of a text in its array, and what it is not."""


class AttributeType(ABC):
    omitted: Any  # an array of the one value that a sparse row leaves out

    @abstractmethod
    def convert(self, texts: Any) -> Any:
        """Nulls stay null."""


class Numeric(AttributeType):
    omitted = pa.array([0.0])

    def convert(self, texts: Any) -> Any:
        try:
            return texts.cast(pa.float64())
        except pa.ArrowInvalid:
            raise CellError(_first_word(texts), "is not a number.") from None


class Weight(Numeric):
    omitted = pa.array([1.0])

    def convert(self, texts: Any) -> Any:
        weights = super().convert(texts)
        usable = pc.and_(pc.is_finite(weights), pc.greater_equal(weights, 0)).fill_null(False)
        if usable.false_count:
            raise CellError(pc.index(usable, False).as_py(), "is not a finite weight of 0 or more.")
        return weights


class String(AttributeType):
    omitted = pa.array([""])

    def convert(self, texts: Any) -> Any:
        return texts


class Nominal(AttributeType):
    def __init__(self, values: list[str]) -> None:
        self._values = pa.array(values, pa.string())
        self.omitted = self._coded(pa.array([0 if values else None], pa.int32()))

    def convert(self, texts: Any) -> Any:
        codes = pc.index_in(texts, self._values)
        if (place := _first_lost(texts, codes)) is not None:
            hint = self._hint(texts[place].as_py())
            raise CellError(place, f"is not a declared value. {hint}")
        return self._coded(codes)

    def _coded(self, codes: Any) -> Any:
        return pa.DictionaryArray.from_arrays(codes, self._values)

    def _hint(self, text: str) -> str:
        # Both are cut short because difflib takes quadratic time.
        values = self._values[:5000].to_pylist()
        by_fold = {value[:50].casefold(): value for value in values}
        if near := difflib.get_close_matches(text[:50].casefold(), by_fold, 1):
            return f"Did you mean '{shown(by_fold[near[0]])}'?"
        listed = ", ".join(map(shown, values[:20])) + ", ..." * (len(values) > 20)
        return f"The header declares {{{listed}}}."


class Date(AttributeType):
    omitted = pa.array([0], pa.timestamp("ms"))

    def __init__(self, pattern: str) -> None:
        self._written, self._pattern = pattern, DatePattern(pattern)

    def convert(self, texts: Any) -> Any:
        coded = texts.dictionary_encode()
        distinct = map(self._pattern.milliseconds, coded.dictionary.to_pylist())
        dates = pa.array(distinct, self.omitted.type).take(coded.indices)
        if (place := _first_lost(texts, dates)) is not None:
            raise CellError(place, f"is not a date of the pattern {shown(self._written)}.")
        return dates


def _first_lost(texts: Any, values: Any) -> int | None:
    if values.null_count == texts.null_count:
        return None
    return pc.index(pc.and_(texts.is_valid(), values.is_null()), True).as_py()


def _first_word(texts: Any) -> int:
    """By halving, since Arrow doesn't say where a cast failed."""
    start, stop = 0, len(texts)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            texts[start:middle].cast(pa.float64())
            start = middle
        except pa.ArrowInvalid:
            stop = middle
    return start
