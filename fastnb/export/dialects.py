"""Where SQL engines differ: how they read a cell, write a value and tell names apart."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sqlglot import exp

from fastnb.engine.runtime.arrays import Floats
from fastnb.export.formula import refuse

LARGEST = sys.float_info.max
WIDTH = 24  # of a double's text, at most

Step = dict[str, str]  # each column's name and expression


def case(pairs: Iterable[tuple[Any, Any]], otherwise: Any, subject: str = "") -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in pairs)
    return f"CASE {subject} {whens} ELSE {otherwise} END" if whens else str(otherwise)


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
    as_time_text: str = ""  # ISO's, with any zone; empty if it can't read dates and durations
    is_text: str = ""  # whether the column's type is; empty if it can't tell
    trim: str = "TRIM"
    character: str = "CHR"
    squeezed: str = "REPLACE(REPLACE({0}, '   ', ' '), '  ', ' ')"  # with single spaces
    composed: str = "{0}"  # in Unicode's NFC
    matches: str = ""  # whether it has the pattern {1}; empty without regular expressions
    match: str = ""  # its groups, which {2} names
    group: str = ""  # number {2} of that match
    # Row {1} of the table {0}, from 1. Without arrays, a row is text of the width {2}.
    row: str = "SUBSTR('{0}', ({1} - 1) * {2} + 1, {2})"
    between_rows: str = ""
    item: str = ""  # number {1} of such a row, from 1
    dot: str = ""  # of the list {0} and the numbers {1}, if it plans that faster than their sum
    bytewise: str = "{0}"  # text that equals only itself, whatever its collation
    as_uint64: str = "{0}"  # empty if its integers end at 2^63
    greatest: str = "GREATEST"
    fence: str = ""  # ends a subquery, or the engine would work a score out wherever it is used
    least_fenced: int = 0  # columns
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

    def row_of(self, table: Floats, at: str) -> str:
        """One constant and one lookup for all the classes, which engines plan in no time."""
        rows = (
            ",".join(map(repr, row)) if self.item else "".join(f"{x!r:{WIDTH}}" for x in row)
            for row in table.tolist()
        )
        return self.row.format(self.between_rows.join(rows), f"{at} + 1", table.shape[1] * WIDTH)

    def item_of(self, row: str, at: int) -> str:
        if self.item:
            return self.item.format(row, at + 1)
        return self.double.format(f"SUBSTR({row}, {at * WIDTH + 1}, {WIDTH})")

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
        as_text="DECODE(ENCODE(CAST({0} AS VARCHAR)))",  # which has no collation
        as_time_text="CAST({0} AS VARCHAR)",
        is_text="(TYPEOF({0}) LIKE 'VARCHAR%' OR TYPEOF({0}) LIKE 'ENUM%')",
        squeezed=r"REGEXP_REPLACE({0}, '\s+', ' ', 'g')",
        composed="NFC_NORMALIZE({0})",
        matches="REGEXP_MATCHES({0}, {1})",
        match="REGEXP_EXTRACT({0}, {1}, {2})",
        group="{0}['g{2}']",
        row="CAST('[[{0}]]' AS DOUBLE[][])[{1}]",
        between_rows="],[",
        item="{0}[{1}]",
        dot="LIST_DOT_PRODUCT({0}, CAST('{1}' AS DOUBLE[]))",
        bytewise="ENCODE({0})",
        as_uint64="CAST({0} AS UBIGINT)",  # its HUGEINT would reach pandas as a float
        fence=" OFFSET 0",
        least_fenced=200,  # it may cost threads, but wide steps take cubic time to plan without it
        folded=_ascii_lower,
    ),
    "postgres": Dialect(
        "postgres",
        double="CAST({0} AS FLOAT8)",
        as_number=_POSTGRES_NUMBER,
        is_float32=_IS_REAL,
        as_text='CAST({0} AS TEXT) COLLATE "C"',
        as_time_text="""(TO_JSON({0}) #>> '{{}}') COLLATE "C\"""",  # whatever the DateStyle
        is_text="PG_TYPEOF(COALESCE({0}, NULL)) <> ALL('{{int2, int4, int8, numeric, real, float8, "
        "bool, date, timestamp, timestamptz, time, interval}}'::REGTYPE[])",
        trim="BTRIM",
        squeezed=r"REGEXP_REPLACE({0}, '\s+', ' ', 'g')",
        composed="NORMALIZE({0})",
        matches="{0} ~ {1}",
        match="REGEXP_MATCH({0}, {1})",
        group="{0}[{2}]",
        row="('{{{{{0}}}}}'::FLOAT8[])[{1} : {1}]",
        between_rows="},{",
        item="{0}[1][{1}]",
        as_padded_text="CASE WHEN {0} IS NOT NULL THEN CONCAT({0}) END",
        bytewise='({0} COLLATE "C")',
        fence=" OFFSET 0",
        folded=str,
        most_columns=1664,
    ),
    "sqlite": Dialect(
        "sqlite",
        # It stores NaN as NULL, keeps any text in any column, and casts words and blanks to 0.
        as_number="CASE {0} COLLATE NOCASE WHEN '' THEN NULL WHEN 'true' THEN 1e0 "
        "ELSE CAST({0} AS REAL) END",
        is_text="TYPEOF({0}) = 'text'",
        character="CHAR",
        row="SUBSTR(CAST('{0}' AS BLOB), ({1} - 1) * {2} + 1, {2})",  # text has no quick seek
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
        as_text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",  # which has no collation
        is_text="TYPEOF({0}) RLIKE '^(string|varchar|char)'",
        trim="BTRIM",
        squeezed=r"REGEXP_REPLACE({0}, '\\s+', ' ')",
        matches="{0} RLIKE {1}",
        match="CONCAT({0})",
        group="REGEXP_EXTRACT({0}, {1}, {2})",
        row="CAST(SPLIT(ELEMENT_AT(SPLIT('{0}', '/'), {1}), ',') AS ARRAY<DOUBLE>)",
        between_rows="/",
        item="ELEMENT_AT({0}, {1})",
        bytewise="CAST({0} AS BINARY)",
    ),
}
