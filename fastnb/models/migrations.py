"""All that opens what earlier releases stored. Every other module knows only the newest format."""

import dataclasses
import re
from typing import Any

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.runtime.machine import usable_memory
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.mixed.columns.categories import CategoryLikelihood
from fastnb.mixed.columns.parts import CALENDAR
from fastnb.mixed.frames.column import Coded
from fastnb.mixed.frames.values import AS_WRITTEN, NUMBERS
from fastnb.mixed.reading.form import DATES
from fastnb.mixed.reading.times import ISO

ODD_REPR = re.compile(r"^[^']+('\w+')[)>]$")  # such as np.str_('binary')
UNSTATED_OPTIONS = {"tokenizer": "None", "symbols": "False", "normalize": "'nfc'"}


def migrated(record: Record, version: int) -> Record:
    """A file's or a pickle's record, in the newest format. Reading it does the checking."""
    record = Record(dict(record.values), dict(record.arrays))
    for step in (_from_format_1, _from_format_2)[version - 1 :]:
        step(record)
    return record


def _from_format_1(record: Record) -> None:
    """It may hold NumPy's strings and enums: in a pickle's lists, and as an option's repr."""
    for name, value in record.values.items():
        if type(value) is list:
            record.values[name] = [str.__str__(v) if isinstance(v, str) else v for v in value]
        elif _are_text_options(name, value):
            record.values[name] = {k: ODD_REPR.sub(r"\1", str(text)) for k, text in value.items()}


def _from_format_2(record: Record) -> None:
    for entries in (record.values, record.arrays):  # a MultiLabel's lay beside its statistics
        for name in list(entries):
            if name.startswith("labels/") or name in ("form", "width"):
                entries[f"statistics/{name}"] = entries.pop(name)
    for name in [name for name in record.arrays if name.endswith("table/amounts")]:
        _cells_from_format_2(record.section(name.removesuffix("/amounts")))
    for name in [name for name in record.arrays if name.endswith("lexicon/bounds")]:
        lengths = np.diff(record.indices(name, 1 << 62, None))
        record.arrays[name.removesuffix("bounds") + "lengths"] = lengths
    _make_textbook(record.values.get("model"), record.values.get("parameters"))
    for name, value in list(record.values.items()):
        if _are_text_options(name, value):
            record.values[name] = UNSTATED_OPTIONS | value
            record.values[name.removesuffix("counting") + "smooths_pruned"] = True
    for part in (record.section("statistics"), record.section("statistics/labels")):
        if kinds := part.strings("block/kinds"):
            _table_from_format_2(part.section("block"), kinds, part.floats("class_weights", None))
            _forms_from_format_2(part.section("block"), kinds, record)


def _forms_from_format_2(block: Record, kinds: list[str], record: Record) -> None:
    """The command line kept its own notes of how a table's files were written."""
    notes = Record(record.value("reading", dict) if "reading" in record.values else {}, {})
    amounts, points, days = (
        notes.value(name, dict) if name in notes.values else {}
        for name in ("amounts", "points", "dates")
    )
    missing, decimal, forms = notes.values.get("missing"), notes.values.get("decimal"), []
    for key, kind in zip(map(str, block.value("keys", list)), kinds, strict=False):
        unit, point = amounts.get(key, ""), points.get(key) or decimal or ""
        form: list[Any] | None = None
        if kind == "date" and (key in days or missing):
            form = [DATES, missing, "", "", [], days.get(key, ISO), AS_WRITTEN]
        elif kind not in ("date", "categorical", "text", "ignore") and (unit or point or missing):
            currency, units = ("", [["%", 0.01]]) if unit == "%" else (unit, [])
            form = [NUMBERS, missing, point, currency, units, ISO, AS_WRITTEN]
        forms.append(form)
    block.put(forms=forms)
    match record.values.get("parameters"):
        case {"model": {"model": [_, dict(parameters)]}} | dict(parameters) if missing:
            parameters["missing"] = missing


def _cells_from_format_2(table: Record) -> None:
    """Each had its own column, or the gap from the last one's place."""
    n_classes, n = (
        max(1, len(table.floats("totals", None))),
        len(amounts := table.floats("amounts", None)),
    )
    n_columns = table.size("n_columns", min((1 << 31) - 1, usable_memory() // 64))
    if table.has_array("gaps"):
        places = table.indices("gaps", 1 << 62, n).cumsum()
        table.require(
            ((places >= 0) & (places < n_classes * n_columns)).all(), "gaps", "are out of range"
        )
    else:
        places = table.indices("columns", n_columns, n) * n_classes + table.indices(
            "classes", n_classes, n
        )
    columns, classes = np.divmod(places[order := places.argsort(kind="stable")], n_classes)
    sizes = np.bincount(columns)
    table.put(sizes=sizes, classes=classes.astype(np.uint32), amounts=amounts[order])


def _make_textbook(kind: Any, parameters: Any) -> None:
    """Of a file's model, and of a MultiLabel's. That of a text column follows its table."""
    if type(parameters) is dict and kind in ("TextNB", "MixedNB"):
        parameters["textbook"] = True
        parameters.setdefault("normalize", "nfc")
    match parameters:
        case {"model": {"model": [inner_kind, inner]}}:
            _make_textbook(inner_kind, inner)
        case {"columns": {"dict": list(columns)}}:
            for column in columns:
                match column:
                    case [_, {"model": [_, dict(text)]}]:
                        text.setdefault("normalize", "nfc")


def migrate_attributes(model: Any, version: int) -> None:
    """Those of a pickled model."""
    if version < 3 and hasattr(model, "textbook"):
        model.textbook = True
        vars(model).setdefault("normalize", "nfc")


def _table_from_format_2(block: Record, kinds: list[str], class_weights: Floats) -> None:
    # No column is known to have been full, so none is reported as having gone blank.
    shape = len(class_weights), len(kinds) - kinds.count("ignore")
    block.put(filled=np.broadcast_to(0.0, shape), chooses_pairs=False)
    block.put(unread=[])
    for position, kind in enumerate(kinds):
        column = block.section(str(position))
        if kind == "categorical":
            column.put(folding=AS_WRITTEN)
        if kind == "date":
            _date_from_format_2(column, len(class_weights))
        if kind == "kernel":  # far values counted towards the bandwidth
            column.put(closes_gaps=False)
        if column.has_array("grid/counts"):
            grid = column.section("grid")
            n_cells = len(grid.floats("cells", None, signed=True))
            counts = grid.floats("counts", len(class_weights), n_cells)
            grid.put(places=np.flatnonzero(counts), amounts=counts[counts > 0])


def _date_from_format_2(column: Record, n_classes: int) -> None:
    """It had one table for its months, weekdays and hours."""
    sizes = list(map(len, CALENDAR.values()))
    sums = CountTable.read(column.section("table"), n_classes, (sum(sizes),)).dense()
    for (name, values), counts in zip(
        CALENDAR.items(), np.split(sums, np.cumsum(sizes)[:-1], 1), strict=True
    ):
        classes, codes = (each.astype(np.int32) for each in np.nonzero(counts))
        labels = Labels(np.arange(n_classes), classes, counts[classes, codes], counts.sum(axis=1))
        part = CategoryLikelihood.count(Batch(Coded(codes, values), labels, "MixedNB", 1), None)
        part.write(column.section(name))


def _are_text_options(name: str, value: Any) -> bool:
    """A column of categories has none."""
    return name.endswith("/counting") and type(value) is dict and bool(value)


def restore_fields(result: Any, state: dict[str, Any]) -> None:
    """The `__setstate__` of a dataclass that has gained fields since it was first released."""
    for field in dataclasses.fields(result):
        if field.default_factory is not dataclasses.MISSING:
            vars(result)[field.name] = field.default_factory()
    vars(result).update(state)
