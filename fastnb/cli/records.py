"""Answers, explanations and models as CSV or JSON, for other programs."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.display import shown
from fastnb.io.reader import LONGEST_LINE
from fastnb.models.explanation import Explanation, favoured

EXPLAINED = ("label", "favoured", "rival", "log_odds", "feature", "value", "evidence")
SHOWN = ("table", "feature", "value", "class", "number")
FORMULA = r"(?s)^\s*[-=+@].|^[\t\r]"
NUMBER = r"^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


class CsvWriter:
    """Users' text stays text, in a spreadsheet and on a terminal."""

    def __init__(self, stream: IO[bytes], raw: bool, sep: str = ",") -> None:
        """`raw` leaves alone what a spreadsheet would take for a formula."""
        self.stream, self.raw, self._has_header = stream, raw, False
        self.sep, self._quoted = sep, '[",;\t\r\n]|^$' if sep == "," else '["\t\r\n]|^$'

    def write(self, names: Sequence[str], columns: Sequence[Any]) -> None:
        if not self._has_header:
            self._write_lines([pa.array([name]) for name in names])
            self._has_header = True
        self._write_lines(columns)

    def write_rows(self, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        cells = ([None if cell is None else str(cell) for cell in row] for row in rows)
        if columns := [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]:
            self.write(names, columns)

    def _write_lines(self, columns: Sequence[Any]) -> None:
        cells = [self._cells(column) for column in columns]
        rows = pc.binary_join_element_wise(*cells, self.sep, null_handling="replace")
        lines = pa.ListArray.from_arrays([0, len(rows)], rows)
        self.stream.write(pc.binary_join(lines, "\n")[0].as_buffer())
        self.stream.write(b"\n")

    def _cells(self, column: Any) -> Any:
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        if pa.types.is_dictionary(column.type):  # a label is made safe once
            return self._cells(column.dictionary).take(column.indices)
        text = column.cast(pa.string())
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return text
        if self.stream.isatty():
            cells = [cell and shown(cell, LONGEST_LINE) for cell in text.to_pylist()]
            text = pa.array(cells, pa.string())
        if not self.raw:
            tests = (pc.match_substring_regex(text, form) for form in (FORMULA, NUMBER))
            text = pc.if_else(pc.and_not(*tests), pc.binary_join_element_wise("'", text, ""), text)
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(text, self._quoted), quoted, text)


def print_json(record: Any) -> None:
    print(json.dumps(_plain(record), allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has no infinity, which becomes the string that `float` reads."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def explanation_record(why: Explanation) -> dict[str, Any]:
    terms = [
        {"feature": feature, "value": why.cells.get(feature), "evidence": evidence}
        for feature, evidence in why.contributions
    ]
    record = asdict(why) | {"contributions": terms}
    del record["cells"]
    return record


def explanation_rows(why: Explanation) -> Iterator[tuple[Any, ...]]:
    """With the columns EXPLAINED. The evidence adds up to the log odds."""
    common = why.label, favoured(why), why.rival, why.log_odds
    yield *common, "(prior)", None, why.prior
    for feature, evidence in why.contributions:
        yield *common, feature, why.cells.get(feature), evidence
    yield *common, "(the rest)", None, why.rest


def model_record(model: Any, top: int) -> dict[str, Any]:
    sizes = dict(zip(model.classes_.tolist(), model.class_count_.tolist(), strict=True))
    return {
        "model": type(model).__name__,
        "parameters": {
            name: value.tolist() if hasattr(value, "tolist") else value
            for name, value in model._inner.get_params().items()
        },
        "columns": getattr(model, "columns_", None),
        "class_count": sizes,
        **(vars(model.tables()) if hasattr(model, "tables") else {}),
        "top_features": {label: dict(pairs) for label, pairs in model.top_features(top).items()},
    }


def model_rows(record: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    """With the columns SHOWN."""
    for table in ("class_count", "prior"):
        yield from ((table, None, None, *pair) for pair in record.get(table, {}).items())
    for table in ("frequency", "likelihood"):
        for column, lines in record.get(table, {}).items():
            for value, by_label in lines.items():
                yield from ((table, column, value, *pair) for pair in by_label.items())
    for label, features in record["top_features"].items():
        yield from (("top_features", name, None, label, ratio) for name, ratio in features.items())
