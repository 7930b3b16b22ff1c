"""Where SQL engines differ: how they read a cell, write a value and tell names apart."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from sqlglot import exp

from fastnb.export.formula import refuse

LARGEST = sys.float_info.max


def number(value: Any) -> str:
    """With an exponent, or it would be read as a decimal. In brackets, as -- starts a comment."""
    text = repr(min(max(float(value), -LARGEST), LARGEST))
    text += "" if "e" in text else "e0"
    return f"({text})" if text[0] == "-" else text


class Dialect(NamedTuple):
    """In each template, {0} is a column or a value. The defaults are for sqlglot to translate."""

    name: str = "duckdb"  # sqlglot's
    double: str = "CAST({0} AS DOUBLE)"
    as_number: str = "NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))"  # of a boolean too
    is_float32: str = "FALSE"
    as_text: str = "CAST({0} AS VARCHAR)"
    as_padded_text: str = ""  # where `as_text` drops the spaces that pad a CHAR(n)
    bytewise: str = "{0}"  # text that equals only itself, whatever its collation
    as_uint64: str = "{0}"  # empty if its integers end at 2^63
    greatest: str = "GREATEST"
    fence: str = ""  # ends a subquery, or the engine would work a score out wherever it is used
    folded: Callable[[str], Any] = str.lower  # equal for names that it takes for the same
    most_columns: int = sys.maxsize
    most_joins: int = sys.maxsize

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            if "\0" in value:
                refuse(f"SQL has no way to write the NUL in {value!r:.60}.")
            if self.name == "spark" and "${" in value:  # a variable, even inside a string
                before, _, after = value.partition("${")
                return f"CONCAT({self.literal(before + '$')}, {self.literal('{' + after)})"
            return str(exp.Literal.string(value).sql(self.name, copy=False))
        if value is None or value != value:
            return "NULL"
        if isinstance(value, float) and abs(value) <= LARGEST:
            return self.double.format(number(value))
        if not -(2**63) <= value < (2**64 if self.as_uint64 else 2**63):
            refuse(f"{self.name} has no integer type for {value}. Make it a string.")
        return str(value).upper()

    def source(self, column: str) -> str:
        """By way of its table, or SQLite would take a name that isn't there for a string."""
        return f"source.{self.identifier(column)}"

    def identifier(self, text: str) -> str:
        is_cut = self.name == "postgres" and len(text.encode()) > 63
        if not text or "\0" in text or is_cut or (self.name == "spark" and "${" in text):
            refuse(f"{self.name} can't have the name {text!r:.80}.")
        return str(exp.Identifier(this=text, quoted=True).sql(self.name, copy=False))


def _ascii_lower(name: str) -> bytes:
    return name.encode().lower()


# PostgreSQL can't cast a boolean to a double, but it can cast anything to text. The text of a real
# is rounded to its own few digits, so that goes back through its own type.
_IS_REAL = "PG_TYPEOF(COALESCE({0}, NULL)) = 'real'::REGTYPE"
_POSTGRES_NUMBER = (
    f"NULLIF(COALESCE((CASE WHEN {_IS_REAL} THEN {{0}}::TEXT END)::REAL, "
    "REPLACE(REPLACE({0}::TEXT, 'true', '1'), 'false', '0')::FLOAT8), 'NaN')"
)

TESTED = {
    "duckdb": Dialect(
        is_float32="TYPEOF({0}) = 'FLOAT'",
        bytewise="ENCODE({0})",
        as_uint64="CAST({0} AS UBIGINT)",  # its HUGEINT would reach pandas as a float
        folded=_ascii_lower,
    ),
    "postgres": Dialect(
        "postgres",
        double="CAST({0} AS FLOAT8)",
        as_number=_POSTGRES_NUMBER,
        is_float32=_IS_REAL,
        as_text="CAST({0} AS TEXT)",
        as_padded_text="CASE WHEN {0} IS NOT NULL THEN CONCAT({0}) END",
        bytewise='{0} COLLATE "C"',
        fence=" OFFSET 0",
        folded=str,
        most_columns=1664,
    ),
    "sqlite": Dialect(
        "sqlite",
        # It stores NaN as NULL, keeps any text in any column, and casts words and blanks to 0.
        as_number="CASE {0} COLLATE NOCASE WHEN '' THEN NULL WHEN 'true' THEN 1e0 "
        "ELSE CAST({0} AS REAL) END",
        bytewise="{0} COLLATE BINARY",
        as_uint64="",
        greatest="MAX",
        fence=" LIMIT -1 OFFSET 0",
        folded=_ascii_lower,
        most_columns=2000,
        most_joins=63,
    ),
    "spark": Dialect(
        "spark",
        as_number="NANVL(CAST({0} AS DOUBLE), NULL)",
        is_float32="TYPEOF({0}) = 'float'",
        as_text="CAST({0} AS STRING)",
        bytewise="CAST({0} AS BINARY)",
    ),
}
