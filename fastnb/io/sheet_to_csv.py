"""A script: WORKBOOK OUTPUT [SHEET]. It prints any warning or fault, and imports no fastnb."""

import csv
import sys
from contextlib import suppress
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

MOST_MEMORY = 4 << 30
MOST_CELLS = 50_000_000


def convert(path: str, output: str, wanted: str | None = None) -> str:
    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
    name = names[0] if wanted is None else _find(book.sheet_names, wanted)
    sheet = book.get_sheet_by_name(name)
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MOST_CELLS:
        raise LookupError(f"its sheet spans over the limit of {MOST_CELLS:,} cells.")
    with open(output, "w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(map(_text, row) for row in sheet.to_python(False))
    if wanted is None and len(names) > 1:
        return f"its first sheet, {name!r}, is read. --sheet names another of {names}."
    return ""


def _find(names: list[str], wanted: str) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.casefold(): name for name in names}
    if wanted.casefold() not in known:
        raise LookupError(f"there is no sheet {wanted!r}. Its sheets are {names}.")
    return known[wanted.casefold()]


def _text(cell: Any) -> Any:
    if isinstance(cell, bool):
        return str(cell).upper()
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


if __name__ == "__main__":
    with suppress(ImportError, OSError, ValueError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    try:
        said, status = convert(*sys.argv[1:]), 0
    except Exception as error:
        said, status = "it can't be read as a workbook: " * (type(error) is not LookupError), 1
        said += str(error)
    sys.stdout.buffer.write(said.encode(errors="replace"))
    sys.exit(status)
