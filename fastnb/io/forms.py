"""The decimal mark and the dates' formats of one file, which may not be those of a model's rows."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.faults import FileError, fault_of, with_reading_flags
from fastnb.io.reader import INTEGER, SAMPLE_ROWS, Reader, text_of
from fastnb.mixed.frames.column import ArrowColumn, CellError, naming
from fastnb.mixed.frames.values import NUMBERS, STRINGS
from fastnb.mixed.reading import kinds, numerals, times
from fastnb.mixed.reading.form import DATES, WHICH_POINT, Form
from fastnb.mixed.reading.sample import texts_of

JUDGED_ROWS = 500


class FileForms:
    """Settles each of these columns once: by its cells, by the others', or else as was learnt."""

    def __init__(self, reader: Reader, learnt: Mapping[str, Form], rules: kinds.Rules) -> None:
        self.reader, self.learnt, self.rules = reader, learnt, rules
        self._settled: dict[str, Form] = {}

    def form(self, name: str, batch: Any) -> Form:
        if name in self._settled:
            return self._settled[name]
        form, cells = self.learnt[name], batch[name]
        form = form._replace(missing=self.rules.missing or form.missing)
        if form.sort == DATES:
            form = form._replace(day=self._day(name, cells, form))
        elif form.sort == NUMBERS:
            if not any(has(cells, mark) for mark in (b".", b",")):
                return form
            form = form._replace(point=self.rules.decimal or self._point(name, batch))
        return self._settled.setdefault(name, form)

    def read(self, name: str, batch: Any) -> Any:
        return typed(batch[name], self.form(name, batch))

    def _point(self, name: str, batch: Any) -> str:
        if point := _evident_point(batch[name]):
            return point
        numeric = [key for key, form in self.learnt.items() if form.sort == NUMBERS]
        others = {_evident_point(batch[key]) for key in numeric if batch[key].type == pa.string()}
        if len(others := others - {""}) == 1:
            return others.pop()
        # Semicolons go with decimal commas, so between them 1.234 is as doubtful as 1,234.
        marks = "[.,]" if self.reader.sep == ";" else ","
        for cell in _marked(batch[name], marks):
            if all(numerals.is_number(_digits(cell), point) for point in ".,"):
                points = (_evident_point(later[name]) for later in self.reader.again().batches())
                if point := self.learnt[name].point or next(filter(None, points), ""):
                    return point
                problem = "may have a decimal mark or a thousands separator."
                place = f"'{shown(cell)}' in column '{shown(name)}'"
                advice = with_reading_flags(WHICH_POINT)
                raise FileError(f"{place} {problem} {advice}", self.reader.line_of(name, cell))
        return self.learnt[name].point or "."

    def _day(self, name: str, cells: Any, form: Form) -> str:
        named, seen = self.rules.date_format, texts_of(ArrowColumn(cells), frozenset())
        if len(found := times.formats_of(seen, named, is_known=True)) > 1:
            found = telling_formats(self.reader, name, found)
        if len(found) > 1 and form.day not in found:
            advice = f"Pass --date-format '{found[0]}' or --date-format '{found[1]}'."
            raise FileError(
                f"the dates in column '{shown(name)}' can be read in two ways. {advice}"
            )
        return found[0] if len(found) == 1 else named or form.day


def telling_formats(reader: Reader, name: str, formats: list[str]) -> list[str]:
    """Those of these that are left, once the file is read as far as a date that tells."""
    for batch in reader.again().batches():
        cells = pc.replace_substring_regex(batch[name].drop_null(), r"[ T]+\d+:\d\d.*", "")
        found = times.formats_of(Counter(cells.unique().to_pylist()), is_known=True)
        if len(left := [form for form in formats if form in found]) == 1:
            return left
    return formats


def has(cells: Any, mark: bytes) -> bool:
    return any(mark in text_of(chunk) for chunk in cells.chunks)


def _marked(cells: Any, marks: str) -> list[str]:
    return cells.filter(pc.match_substring_regex(cells, marks)).unique().to_pylist()


def _digits(cell: str) -> str:
    return numerals.split(numerals.normal(cell))[0]


def _evident_point(cells: Any) -> str:
    """By the first cells if they show it, as they mostly do."""
    if point := numerals.evident_point(map(_digits, _marked(cells[:100], "[.,]"))):
        return point
    return numerals.evident_point(map(_digits, _marked(cells, "[.,]")))


def typed(cells: Any, form: Form) -> Any:
    """Strings as numbers, or as times."""
    numbers = pa.array(form.read(ArrowColumn(cells)).array, from_pandas=True)
    return numbers.cast("int64").cast("timestamp[s]") if form.sort == DATES else numbers


def with_gaps(cells: Any, words: Collection[str]) -> Any:
    is_missing = pc.is_in(cells, pa.array(words, pa.string()))
    return pc.if_else(is_missing, None, cells) if pc.any(is_missing).as_py() else cells


def with_plain_types(
    reader: Reader, table: Any, rules: kinds.Rules, as_text: Collection[str]
) -> dict[str, Any]:
    """The columns of a table of strings. Amounts, dates and codes stay as they are written."""
    forms = {name: _plain_form(table[name], rules, name in as_text) for name in reader.names}
    file, columns = FileForms(reader, forms, rules), {}
    for name, form in forms.items():
        if form.sort == STRINGS:
            columns[name] = with_gaps(table[name], form.words_for_missing())
            continue
        try:
            with naming(name):
                parts = [file.read(name, pa.table(batch)) for batch in table.to_batches()]
        except CellError as error:
            raise FileError(fault_of(error, name), reader.line_of(name, error.cell)) from None
        columns[name] = pa.chunked_array(parts, pa.float64())
        first = table[name][:SAMPLE_ROWS].filter(columns[name][:SAMPLE_ROWS].is_valid()).unique()
        if columns[name].null_count < len(table) and all(map(INTEGER.fullmatch, first.to_pylist())):
            with suppress(pa.ArrowInvalid):  # a later row has a fraction
                columns[name] = columns[name].cast("int64")
    return columns


def _plain_form(cells: Any, rules: kinds.Rules, is_text: bool) -> Form:
    whole, some = ArrowColumn(cells), some_of(cells)
    with suppress(ValueError):  # of dates or amounts in doubt
        choice = kinds.choose(some, rules, "text" if is_text else None) or kinds.choose(
            whole, rules
        )
        form = choice.form if choice else Form(NUMBERS, rules.missing)
        is_plain = form and form.sort == NUMBERS and form.is_plain
        if form and is_plain and not kinds.has_codes(whole, form):
            return form
    choice = kinds.choose(some, rules, "categorical")
    return choice.form if choice and choice.form else Form(STRINGS, rules.missing)


def some_of(cells: Any) -> ArrowColumn:
    """Evenly spaced rows: enough to tell how the column is written."""
    step = 1 + len(cells) // JUDGED_ROWS
    parts = [chunk.take(np.arange(0, len(chunk), step)) for chunk in cells.chunks]
    return ArrowColumn(pa.chunked_array(parts, cells.type))
