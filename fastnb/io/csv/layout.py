"""Where a delimited file's table starts, and what its columns are called."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from fastnb.display import shown
from fastnb.engine.runtime.warn import warn
from fastnb.io.csv.dialect import Row
from fastnb.io.faults import FileError, Note
from fastnb.io.reader import require_narrow
from fastnb.mixed.reading.form import NO_QUANTITY
from fastnb.mixed.reading.numerals import is_numeric, split

MOST_TITLES = 20
REPEATED_HEADER = (
    "it repeats the header. Remove it, or pass --header if it is data, or --no-header if both are."
)


class Layout(NamedTuple):
    n_leading: int  # the rows of titles, header and units
    header: list[str]
    width: int  # the cells of a usual row
    positions: dict[str, int]  # of each column that has a name or a value


def find_layout(rows: list[Row], has_header: bool | None, missing: set[str], file: str) -> Layout:
    """From the first rows. Where `has_header` is None, a header is expected and checked."""
    if not rows:
        raise FileError("it is empty.")
    for row in rows:
        require_narrow(len(row.cells), row.line)
    n_titles = _count_titles(rows, has_header is not False, missing)
    for title in rows[:n_titles]:
        text = shown(title.text.strip())
        warn(Note(f"{file}, line {title.line}: '{text}' is skipped as a title."))
    n_leading = n_titles + (has_header is not False)
    header, body = rows[n_titles], rows[n_leading:]
    if not body:
        raise FileError("it has a header and no rows.")
    if has_header is None:
        _require_header(header, body, missing)
    if has_header is not False and _are_units(body[0], body[1:], missing):
        text = shown(body[0].text.strip())
        warn(Note(f"{file}, line {body[0].line}: '{text}' is skipped as the columns' units."))
        n_leading, body = n_leading + 1, body[1:]

    names = header.cells if has_header is not False else [""] * _usual_width(body)
    fitting = [row for row in body if not any(row.cells[len(names) :])] or body
    used = {j for row in fitting for j, cell in enumerate(row.cells) if cell}
    positions: dict[str, int] = {}
    for j, name in enumerate(names):
        # Without a header, an empty column in the middle must keep its number.
        is_kept = name or j in used or (has_header is False and j < max(used))
        if is_kept and positions.setdefault(name or f"column{j + 1}", j) != j:
            problem = f"two columns are named '{shown(name)}'. If this is data, pass --no-header."
            raise FileError(problem, header.line)
    return Layout(n_leading, header.cells, len(names), positions)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _count_titles(rows: list[Row], has_header: bool, missing: set[str]) -> int:
    """A title is much shorter than the table, even if separators pad it."""
    later = rows[min(MOST_TITLES, len(rows) // 2) :]
    filled = Counter(j for row in later for j, cell in enumerate(row.cells) if cell)
    width = sum(2 * count > len(later) for count in filled.values())
    for n_titles, row in enumerate(rows[: min(MOST_TITLES, len(rows) - 1)]):
        size = sum(map(bool, row.cells))
        if has_header:
            is_padded = size <= width // 2 and bool(row.cells[0] or width > 2)
            is_comment = row.text.startswith("#") and len(row.cells) < width
            is_title = is_padded or is_comment or len(row.cells) < width - 1
            if not is_title and size < sum(map(bool, rows[n_titles + 1].cells)):
                is_title = _heads_numbers(rows[n_titles + 1], rows[n_titles + 2 :], missing)
        else:
            is_title = len(row.cells) == 1 < width
        if not is_title:
            return n_titles
    return 0


def _first_values(body: list[Row], j: int, missing: set[str]) -> list[str]:
    return [cell for row in body[:200] for cell in row.cells[j : j + 1] if cell not in missing]


def _are_mostly_numeric(values: list[str]) -> bool:
    return 2 * sum(map(is_numeric, values)) > len(values)


def _heads_numbers(row: Row, body: list[Row], missing: set[str]) -> bool:
    """Whether the row holds no number, and has a word of its own above a column of numbers."""
    return not any(map(is_numeric, row.cells)) and any(
        cell not in values and _are_mostly_numeric(values)
        for j, cell in enumerate(row.cells)
        if cell not in missing and (values := _first_values(body, j, missing))
    )


def _are_units(row: Row, body: list[Row], missing: set[str]) -> bool:
    """Whether it has words above columns of numbers, and none of any column's own values."""
    cells = {j: cell for j, cell in enumerate(row.cells) if cell not in missing}
    if any(cell[0].isdigit() or is_numeric(cell) for cell in cells.values()):
        return False
    values = {j: _first_values(body, j, missing) for j in cells}
    above = [cell for j, cell in cells.items() if _are_mostly_numeric(values[j])]
    words = [cell for cell in above if cell not in NO_QUANTITY and not is_numeric(split(cell)[0])]
    is_evident = len(words) > 1 or any(word[0] in "([" for word in words)
    is_evident |= len(above) > 1 and set(cells.values()) == {"-"}  # none has a unit
    return is_evident and not any(cell in values[j] for j, cell in cells.items())


def _require_header(header: Row, body: list[Row], missing: set[str]) -> None:
    numbers, recurring, n_columns = [], 0, 0
    repeats = [row for row in body if row.cells == header.cells]
    body = [row for row in body if row.cells != header.cells]
    for j, name in enumerate(header.cells):
        values = [] if name in missing else _first_values(body, j, missing)
        if _are_mostly_numeric(values):
            numbers.append(name)
        elif values:
            n_columns += 1
            recurring += name in values
    if numbers:
        # Columns may be named by number or by year.
        is_data = all(map(is_numeric, numbers)) and (recurring or not _are_in_step(numbers))
    else:
        is_data = recurring and 2 * recurring >= n_columns
    if is_data:
        problem = "it looks like data, not column names. Pass --no-header if so, or else --header."
        raise FileError(problem, header.line)
    if repeats:
        raise FileError(REPEATED_HEADER, repeats[0].line)


def _are_in_step(names: list[str]) -> bool:
    if not all(name.isdecimal() and len(name) < 10 for name in names):
        return False
    return {int(after) - int(before) for before, after in pairwise(names)} == {1}
