"""The declarations of an ARFF file, up to its @data line."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from math import inf
from typing import Any, NamedTuple

import pyarrow as pa

from fastnb.display import shown
from fastnb.io.arff.dates import ISO_8601, DatePattern
from fastnb.io.arff.tokens import BRACES, split, unquoted
from fastnb.io.reader import MOST_COLUMNS, FileError, repeated, suggestion


class AttributeType(NamedTuple):
    omitted: Any  # the value that a sparse row leaves out
    value_of: Callable[[str], Any]  # raises an error for a text that is no value
    array: Callable[[Any], Any]  # Arrow's, of such values
    expected: Callable[[str], str]  # what such a text is not


def _number(text: str) -> float:
    if "_" in text or not text.isascii():  # which only Python takes for digits
        raise ValueError
    return float(text)


def _weight(text: str) -> float:
    if not 0 <= (weight := _number(text)) < inf:
        raise ValueError
    return weight


FLOATS = partial(pa.array, type=pa.float64())
NUMERIC = AttributeType(0.0, _number, FLOATS, lambda _: "a number.")
STRING = AttributeType("", str, partial(pa.array, type=pa.string()), lambda _: "a string.")
WEIGHT = AttributeType(
    1.0, _weight, FLOATS, lambda _: "a number, or not a finite weight of 0 or more."
)


def read_header(lines: Iterator[tuple[int, str]]) -> tuple[dict[str, AttributeType], int]:
    """The attributes by name, and the number of the @data line, after which `lines` is left."""
    attributes: dict[str, AttributeType] = {}
    type_of = cache(_type)  # thousands of attributes may be declared alike
    for number, line in lines:
        # The relation's name is not used, so its quotes need not pair up.
        if line.lstrip()[:9].lower() == "@relation" or not (tokens := split(line)):
            continue
        if tokens[0].lower() == "@data":
            if not attributes:
                raise FileError("there are no @attribute lines before @data.")
            if len(tokens) > 1:
                raise FileError("@data must be on a line of its own.")
            return attributes, number
        if tokens[0].lower() != "@attribute":
            raise FileError(f"expected @attribute or @data, but found '{shown(tokens[0])}'.")
        if len(tokens) < 3 or tokens[1] in BRACES:
            raise FileError("@attribute needs a name and then a type.")
        if (name := unquoted(tokens[1])) in attributes:
            raise FileError(f"the attribute '{shown(name)}' is declared twice.")
        if len(attributes) == MOST_COLUMNS:
            raise FileError(f"there are more attributes than the limit of {MOST_COLUMNS:,}.")
        attributes[name] = type_of(*tokens[2:])
    raise FileError(f"the file ends with no {'@data line' if attributes else '@attribute lines'}.")


def _type(word: str, *rest: str) -> AttributeType:
    match word.lower(), rest:
        case "{", _:
            return _nominal(rest)
        case "numeric" | "real" | "integer", _ if not rest or rest[0].startswith(("[", "(")):
            return NUMERIC  # Older files add a range, such as [0, 10], which binds nothing.
        case "string", ():
            return STRING
        case "date", () | (_,):
            return _date(unquoted(rest[0]) if rest else ISO_8601)
        case "relational", _:
            raise FileError(
                "relational attributes are not supported. Flatten them first, as "
                "Weka's MultiInstanceToPropositional filter does."
            )
    raise FileError(
        f"'{shown(' '.join([word, *rest]))}' is not a type. Use numeric, string, date or a list "
        "such as {a, b}, and quote a name or a date pattern that has spaces."
    )


def _nominal(tokens: tuple[str, ...]) -> AttributeType:
    if tokens[-1:] != ("}",) or any(token in BRACES for token in tokens[:-1]):
        raise FileError("nominal values must be in one pair of braces that ends the line.")
    values = [unquoted(token) for token in tokens[:-1]]
    if (value := repeated(values)) is not None:
        problem = f"the nominal value '{shown(value)}' is declared twice."
        raise FileError(f"{problem} Quote a value that has spaces.")
    declared, listing = pa.array(values, pa.string()), "The header declares {{{}}}."
    return AttributeType(
        0 if values else None,
        {value: code for code, value in enumerate(values)}.__getitem__,
        lambda codes: pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32()), declared),
        lambda text: f"a declared value. {suggestion(text, values, listing)}",
    )


def _date(pattern: str) -> AttributeType:
    parsed, times = lru_cache(1 << 12)(DatePattern(pattern).parsed), pa.timestamp("ms")
    expected = f"a date of the pattern {shown(pattern)}."
    return AttributeType(0, parsed, partial(pa.array, type=times), lambda _: expected)
