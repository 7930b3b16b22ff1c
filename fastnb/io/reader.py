"""What the reader of each format provides, and the limits that they share."""

import difflib
import re
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from fastnb.display import shown
from fastnb.io.faults import FileError as FileError

LONGEST_LINE = 1 << 24  # bytes
MOST_COLUMNS = 20_000
BATCH_CELLS = 1 << 21
BATCH_BYTES = 1 << 24
BLOCK = 1 << 21  # characters that are parsed at once
SAMPLE_ROWS = 2000
INTEGER = re.compile(r"-?\d+")


class ReadOptions(NamedTuple):
    sep: str | None = None
    header: bool | None = None
    quote: str | None = None
    decimal: str | None = None
    missing: Collection[str] | None = None
    skip_bad_rows: bool = False
    sheet: str | None = None
    lines: bool = False
    taxonomy: str | None = None


class Reader(ABC):
    source: Any
    schema: Any  # pyarrow's, of every batch
    expected_rows: int | None = None  # an estimate, for a progress bar
    index: Sequence[str] = ()  # what was a pandas index: it is read only if asked for by name
    late: Sequence[str] = ()  # the columns that the first row lacks, or most rows do
    texts: Sequence[str] = ()  # the columns that the format says are free text
    label_sep: str | None = None  # if the format gives a row several labels
    sep: str | None = None  # of a delimited file, whose cells all come as strings
    nameless: Sequence[str] = ()  # the columns that the header gives no name

    @property
    def names(self) -> list[str]:
        return [name for name in self.schema.names if name not in self.index]

    @abstractmethod
    def batches(self) -> Iterator[Any]:
        """The rows as pyarrow tables of bounded size."""

    def batch_rows(self, row_bytes: float = 1) -> int:
        """How many rows of about this size make a batch."""
        return max(1, min(BATCH_CELLS // max(1, len(self.schema)), int(BATCH_BYTES / row_bytes)))

    def again(self) -> "Reader":
        """One that can read ahead, while this one's batches are under way."""
        return self

    def line_of(self, name: str, cell: str) -> int | None:
        """Where a column first has this cell, if the format has lines."""
        return None


def require_narrow(n_columns: int, line: int | None = None) -> None:
    if n_columns > MOST_COLUMNS:
        raise FileError(f"it has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}.", line)


def repeated(names: Sequence[str]) -> str | None:
    return Counter(names).most_common(1)[0][0] if len(set(names)) < len(names) else None


def text_of(column: Any) -> bytes:
    """An array's strings, end to end, in which to search for a character quickly."""
    return bytes(column.buffers()[2] or b"")


def read_ahead(pieces: Iterator[Any], n_pieces: int) -> Iterator[Any]:
    """Another thread makes so many of the next pieces while the caller works on this one."""
    pool = ThreadPoolExecutor(1)
    try:
        coming = deque(pool.submit(next, pieces, None) for _ in range(n_pieces))
        while (piece := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, pieces, None))
            yield piece
    finally:
        pool.shutdown(cancel_futures=True)


def gathered(pieces: Iterator[Any], n_rows: int) -> Iterator[Any]:
    """Contiguous tables of up to `n_rows`, since a model learns large batches faster."""
    import pyarrow as pa  # which lines on a pipe do without

    held: list[Any] = []
    rows = size = 0
    for piece in pieces:
        # The bytes count too, since later rows may be longer than those that set `n_rows`.
        if held and (rows + piece.num_rows > n_rows or size > 2 * BATCH_BYTES):
            batch, held, rows, size = pa.concat_tables(held).combine_chunks(), [], 0, 0
            yield batch
        held.append(piece)
        rows, size = rows + piece.num_rows, size + piece.get_total_buffer_size()
    if held:
        yield pa.concat_tables(held).combine_chunks()


def find_column(names: list[str], wanted: str) -> str:
    """The column of that name, in any letter case."""
    if wanted in names:
        return wanted
    folded = [name for name in names if name.casefold() == wanted.casefold()]
    if len(folded) == 1:
        return folded[0]
    hint = suggestion(wanted, names, "Its columns are: {}.")
    raise FileError(f"there is no column '{shown(wanted)}'. {hint}")


def suggestion(wanted: str, known: list[str], listing: str) -> str:
    """The nearest of the known names, or else the first few in the form of `listing`."""
    by_fold = {name[:50].casefold(): name for name in known[:MOST_COLUMNS]}  # difflib is quadratic
    if near := difflib.get_close_matches(wanted[:50].casefold(), by_fold, 1):
        return f"Did you mean '{shown(by_fold[near[0]])}'?"
    return listing.format(", ".join(map(shown, known[:20])) + ", ..." * (len(known) > 20))
