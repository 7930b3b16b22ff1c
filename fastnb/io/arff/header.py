"""The declarations of an ARFF file, up to its @data line."""

from collections.abc import Iterator
from functools import cache

from fastnb.display import shown
from fastnb.io.arff.dates import ISO_8601
from fastnb.io.arff.tokens import BRACES, split, unquoted
from fastnb.io.arff.types import NUMERIC, STRING, AttributeType, date, nominal
from fastnb.io.reader import MOST_COLUMNS, LineError, repeated


def read_header(lines: Iterator[tuple[int, str]]) -> tuple[dict[str, AttributeType], int]:
    """The attributes by name, and the number of the @data line, after which `lines` is left.

    Attributes that are declared alike share one object, so that they are converted together.
    """
    attributes: dict[str, AttributeType] = {}
    type_of = cache(_type)
    for number, line in lines:
        # The relation's name is not used, so its quotes need not pair up.
        if line.lstrip()[:9].lower() == "@relation" or not (tokens := split(line)):
            continue
        if tokens[0].lower() == "@data":
            if not attributes:
                raise LineError("there are no @attribute lines before @data.")
            if len(tokens) > 1:
                raise LineError("@data must be on a line of its own.")
            return attributes, number
        if tokens[0].lower() != "@attribute":
            raise LineError(f"expected @attribute or @data, but found '{shown(tokens[0])}'.")
        if len(tokens) < 3 or tokens[1] in BRACES:
            raise LineError("@attribute needs a name and then a type.")
        if (name := unquoted(tokens[1])) in attributes:
            raise LineError(f"the attribute '{shown(name)}' is declared twice.")
        if len(attributes) == MOST_COLUMNS:
            raise LineError(f"there are more attributes than the limit of {MOST_COLUMNS:,}.")
        attributes[name] = type_of(*tokens[2:])
    raise LineError(f"the file ends with no {'@data line' if attributes else '@attribute lines'}.")


def _type(word: str, *rest: str) -> AttributeType:
    match word.lower(), rest:
        case "{", _:
            return _nominal(rest)
        case "numeric" | "real" | "integer", _ if not rest or rest[0].startswith(("[", "(")):
            return NUMERIC  # Older files add a range, such as [0, 10], which binds nothing.
        case "string", ():
            return STRING
        case "date", ():
            return date(ISO_8601)
        case "date", (pattern,):
            return date(unquoted(pattern))
        case "relational", _:
            raise LineError(
                "relational attributes are not supported. Flatten them first, as "
                "Weka's MultiInstanceToPropositional filter does."
            )
    raise LineError(
        f"'{shown(' '.join([word, *rest]))}' is not a type. Use numeric, string, date or a list "
        "such as {a, b}, and quote a name or a date pattern that has spaces."
    )


def _nominal(tokens: tuple[str, ...]) -> AttributeType:
    if tokens[-1:] != ("}",) or any(token in BRACES for token in tokens[:-1]):
        raise LineError("nominal values must be in one pair of braces that ends the line.")
    values = [unquoted(token) for token in tokens[:-1]]
    if (value := repeated(values)) is not None:
        problem = f"the nominal value '{shown(value)}' is declared twice."
        raise LineError(f"{problem} Quote a value that has spaces.")
    return nominal(values)
