"""A script: WORKBOOK OUTPUT [SHEET]. It prints any warning or fault, and imports no fastnb.

Calamine holds a sheet as a full rectangle, so the empty space before a far cell is cut out first.
"""

import csv
import io
import re
import sys
import zipfile
from contextlib import suppress
from itertools import pairwise, product
from string import ascii_uppercase
from typing import IO, Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MOST_MEMORY = 4 << 30
MOST_CELLS = 50_000_000
FREE_CELLS = 1 << 20  # a rectangle of so many is read in a moment, however empty
WIDEST_GAP = 64  # between columns. Up to it they keep their places, which name those with no name.
GAP = "\ufdd0"  # no character. With a number, it is a row that stands for so many empty ones.

LETTERS = [bytes(name) for n in (1, 2, 3) for name in product(ascii_uppercase.encode(), repeat=n)]
NUMBERS = {letters: number for number, letters in enumerate(LETTERS, 1)}  # of the columns
XLSX_CELL = re.compile(rb'(<(?:\w+:)?c\s(?:[^>]*\s)?r=")([A-Z]+)(\d+)("[^>]*?(/?)>)')
XLSX_GAP = f'<c r="A%d" t="inlineStr"><is><t>{GAP}%d</t></is></c>'.encode()
ODS_EMPTY_ROWS = (
    rb'<table:table-row [^>]*rows-repeated="(\d{4,})"[^>]*?'
    rb"(?:/>|>(?:\s|<table:table-cell(?![^>]*office:)[^>]*/>)*</table:table-row>)"
)
ODS_GAP = (
    '<table:table-row><table:table-cell office:value-type="string">'
    rf"<text:p>{GAP}\1</text:p></table:table-cell></table:table-row>"
).encode()


def convert(path: str, output: str, wanted: str | None = None) -> str:
    with _without_gaps(path) as file:
        book = CalamineWorkbook.from_filelike(file)
    tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
    names = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        names = [_find(book.sheet_names, wanted)]
        if names[0] not in [tab.name for tab in tabs]:
            raise LookupError(f"its sheet {names[0]!r} is a chart or a macro, and has no cells.")
    for at, name in enumerate(names):
        if rows := _filled_rows(book.get_sheet_by_name(name)):
            _write(rows, output)
            said = f"its first sheet{' with cells' * (at > 0)}, {name!r}, is read."
            return f"{said} --sheet names another of {names}." if names[at + 1 :] else ""
    raise LookupError(f"it is empty: there are no cells in {names}, of {book.sheet_names}.")


def _find(names: list[str], wanted: str) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.casefold(): name for name in names}
    if wanted.casefold() not in known:
        raise LookupError(f"there is no sheet {wanted!r}. Its sheets are {names}.")
    return known[wanted.casefold()]


def _filled_rows(sheet: Any) -> dict[int, list[Any]]:
    """By the numbers that they have in the workbook."""
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MOST_CELLS:
        raise LookupError(f"its sheet spans over the limit of {MOST_CELLS:,} cells.")
    rows, number = {}, 0
    for row in sheet.to_python(False):
        is_gap = isinstance(row[0], str) and row[0].startswith(GAP)
        number += int(row[0][1:]) if is_gap else 1
        if not is_gap and row.count("") < len(row) and any(str(cell).strip() for cell in row):
            rows[number] = row
    return rows


def _write(rows: dict[int, list[Any]], output: str) -> None:
    """Each row on the line of its number, which messages name."""
    width, last = len(next(iter(rows.values()))), 0
    while not any(str(row[width - 1]).strip() for row in rows.values()):
        width -= 1
    with open(output, "w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        for number, row in rows.items():
            stream.write("\n" * (number - last - 1))
            writer.writerow(map(_text, row[:width]))
            last = number


def _text(cell: Any) -> Any:
    if isinstance(cell, bool):
        return str(cell).upper()
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _without_gaps(path: str) -> IO[bytes]:
    if not zipfile.is_zipfile(path):
        return open(path, "rb")
    with zipfile.ZipFile(path) as archive:
        closed = {}
        for name in archive.namelist():
            if name == "content.xml":
                closed[name] = re.sub(ODS_EMPTY_ROWS, ODS_GAP, archive.read(name))
            elif re.fullmatch(r"xl/worksheets/[^/]*", name) and _is_hollow(
                xml := archive.read(name)
            ):
                closed[name] = _closed_up(xml)
        if not closed:
            return open(path, "rb")
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, closed.get(name) or archive.read(name))
    file.seek(0)
    return file


def _is_hollow(xml: bytes) -> bool:
    """Whether an Excel sheet spans more cells than it has bytes, and each cell states its place."""
    last_row = re.match(rb'(?s).* r="[A-Z]+(\d+)"', xml)
    width = max(map(NUMBERS.__getitem__, re.findall(rb' r="([A-Z]{1,3})', xml)), default=0)
    is_hollow = last_row is not None and int(last_row[1]) * width > max(FREE_CELLS, len(xml))
    return is_hollow and not re.search(rb'<(\w+:)?c(?![^>]*\sr=")[\s/>]', xml)


def _closed_up(xml: bytes) -> bytes:
    filled = [(cell[2], cell[3]) for cell in XLSX_CELL.finditer(xml) if not cell[5]]
    columns, rows, gaps = {}, {}, {}
    place = 0
    for before, number in pairwise([0, *sorted({NUMBERS[letters] for letters, _ in filled})]):
        place += min(number - before, WIDEST_GAP)
        columns[LETTERS[number - 1]] = LETTERS[place - 1]
    place = 0
    for before, number in pairwise([0, *sorted({int(digits) for _, digits in filled})]):
        if number > before + 1:
            gaps[number] = XLSX_GAP % (place := place + 1, number - before - 1)
        rows[number] = place = place + 1

    def moved(cell: re.Match[bytes]) -> bytes:
        start, letters, number, end, is_empty = cell.groups()
        if is_empty:
            return b""
        tag = b"%s%s%d%s" % (start, columns[letters], rows[int(number)], end)
        return gaps.pop(int(number), b"") + tag

    return XLSX_CELL.sub(moved, xml)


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
