"""Reads a wide table's booleans, and its declared strings, as blocks with no `Column` for each.

Each reader takes a table and some positions in it. It leaves out the columns that it has no block
for, which are then read one by one.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array
from fastnb.extras import require
from fastnb.mixed.frames.arrow_types import reading_of
from fastnb.mixed.frames.column import dictionary_codes, strings_of
from fastnb.mixed.frames.listing import Listing, listing_of
from fastnb.mixed.frames.values import BOOLEANS, STRINGS

LEAST_COLUMNS = 16  # fewer are as quick one by one
MOST_VALUES = 126  # with one more for a gap, their codes fit pandas' int8
MOST_ARROW_ROWS = 10_000  # a longer column is quicker read where it lies, on a thread


class Block(NamedTuple):
    """Row r of the column at `positions[i]` holds `listings[i].values[codes[i, r]]`."""

    positions: Sequence[int]
    codes: Array  # of uint8
    listings: Sequence[Listing]
    sort: str

    def take(self, rows: Array) -> "Block":
        return self._replace(codes=self.codes.take(rows, axis=1))

    def among(self, wanted: Collection[int]) -> "Block":
        kept = [i for i, position in enumerate(self.positions) if position in wanted]
        if len(kept) == len(self.positions):
            return self
        positions, listings = [self.positions[i] for i in kept], [self.listings[i] for i in kept]
        return Block(positions, self.codes[kept], listings, self.sort)


def of_array(X: Array, positions: list[int]) -> list[Block]:
    return [_of_booleans(positions, X.T[positions])] if X.dtype == bool else []


def of_pandas(X: Any, positions: list[int]) -> list[Block]:
    """Its columns have names."""
    dtypes, names, blocks = X.dtypes.tolist(), X.columns.tolist(), []
    booleans = [j for j in positions if isinstance(dtypes[j], np.dtypes.BoolDType)]
    if len(booleans) >= LEAST_COLUMNS:
        blocks.append(_of_booleans(booleans, X.iloc[:, booleans].to_numpy().T))
    declared = {
        j: categories
        for j in positions
        if (categories := getattr(dtypes[j], "categories", None)) is not None
        and len(categories) <= MOST_VALUES
        and categories.inferred_type == "string"
    }
    if len(declared) >= LEAST_COLUMNS:
        codes = np.array([X[names[j]].array.codes for j in declared], np.int8)
        values = list(map(strings_of, declared.values()))
        for i in np.flatnonzero(codes.min(axis=1) < 0).tolist():
            codes[i, codes[i] < 0], values[i] = len(values[i]), [*values[i], None]
        listings = list(map(listing_of, values))
        blocks.append(Block(list(declared), codes.view(np.uint8), listings, STRINGS))
    return blocks


def of_polars(X: Any, positions: list[int]) -> list[Block]:
    dtypes = X.dtypes
    coded = [j for j in positions if type(dtypes[j]).__name__ in ("Boolean", "Enum")]
    if len(coded) < LEAST_COLUMNS or len(X) > MOST_ARROW_ROWS:
        return []
    require("pyarrow", "tables", "Reading a Polars table")
    blocks = of_arrow(X[:, coded].to_arrow(), list(range(len(coded))))
    return [own._replace(positions=[coded[i] for i in own.positions]) for own in blocks]


def of_arrow(X: Any, positions: list[int]) -> list[Block]:
    import pyarrow as pa

    if X.num_rows > MOST_ARROW_ROWS:
        return []
    X = pa.Table.from_batches([X]) if isinstance(X, pa.RecordBatch) else X
    types, booleans, declared, blocks = X.schema.types, {}, {}, []
    for j in positions:
        is_declared, _, wanted, sort = reading_of(types[j])
        if is_declared and sort == STRINGS:
            declared[j] = types[j] if wanted is None else wanted
        elif not is_declared and sort == BOOLEANS and not X.column(j).null_count:
            booleans[j] = X.column(j).chunks
    if len(booleans) >= LEAST_COLUMNS:
        cells = pa.concat_arrays(chain.from_iterable(booleans.values()))
        cells = cells.to_numpy(zero_copy_only=False).reshape(len(booleans), -1)
        blocks.append(_of_booleans(list(booleans), cells))
    if len(declared) >= LEAST_COLUMNS:
        with suppress(pa.ArrowInvalid):  # read alone, the column will be named in the error
            blocks += _of_dictionaries(X.select(list(declared)), declared)
    return blocks


def _of_dictionaries(X: Any, types: dict[int, Any]) -> list[Block]:
    """`types` has each column's position in the whole table, and the type to read it as."""
    import pyarrow as pa

    if X.schema.types != list(types.values()):
        X = X.cast(pa.schema(zip(X.column_names, types.values(), strict=True)))
    coded = {
        j: dictionary_codes(column)
        for j, column in zip(types, X.combine_chunks().to_batches()[0].columns, strict=True)
        if len(column.dictionary) <= MOST_VALUES
    }
    if not coded:
        return []
    codes = np.array([own for own, _ in coded.values()])
    listings = [listing_of(values) for _, values in coded.values()]
    if (codes.view(np.uint32).max(axis=1) >= [len(own.keys) for own in listings]).any():
        return []
    return [Block(list(coded), codes.astype(np.uint8), listings, STRINGS)]


def _of_booleans(positions: list[int], cells: Array) -> Block:
    listings = [listing_of([False, True])] * len(positions)
    return Block(positions, cells.astype(np.uint8, order="C"), listings, BOOLEANS)
