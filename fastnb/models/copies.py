"""Finds the copies of rows, where they are too many to be chance.

Where chance repeats a row, it also makes rows that differ from it in one part. So repeats are
taken for copies if most of them have no such neighbour.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.calibration.sample import STEP
from fastnb.engine.inputs.frames import TALL
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Codes
from fastnb.kernels.read import Matrix, number_objects, number_values
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.frames.values import NUMBERS

PARTS = 8  # runs of columns, and not single ones, since a one-hot category takes several
LEAST_REPEATED, LEAST_SHARE = 5, 0.01  # distinct rows; of all the rows, those that repeat another
COMMON = 1 / 20  # a row that makes up more of the data is a usual value, such as a blank
WORD = 8  # characters, in a text without spaces
CHUNK_CELLS = 1 << 15


def copies_for(model: Any, rows: Any, however_few: bool = False) -> Codes | None:
    """As `copies_in`, in the columns that an unfitted model would use."""
    layout = model._inner._layout(rows, None) if isinstance(rows, Frame) else None
    return copies_in(rows, layout, however_few)


def copies_in(rows: Any, layout: Any, however_few: bool = False) -> Codes | None:
    """A number for each row, which its copies share. Only a table has a `layout`."""
    kinds = layout.kinds if layout else {}
    if not however_few and any(map(_are_distinct, _glances(rows, kinds))):
        return None
    parts, texts = _contents(rows, kinds)
    codes, firsts = _numbered(parts.sum(axis=0) + sum(_of_texts(texts), np.uint64(0)))
    sizes = np.bincount(codes)
    is_repeated = (sizes > 1) & (sizes <= COMMON * len(codes))
    least_rows, least_share = (1, 0) if however_few else (LEAST_REPEATED, LEAST_SHARE)
    if is_repeated.sum() < least_rows or (sizes - 1) @ is_repeated < least_share * len(codes):
        return None
    has_neighbour = np.zeros(len(sizes), bool)
    for keys in _blurred(parts[:, firsts], [[column[row] for row in firsts] for column in texts]):
        near, _ = _numbered(keys)
        has_neighbour |= np.bincount(near)[near] > 1
    if has_neighbour[is_repeated].mean() >= 0.5:
        return None
    return _numbered(np.where(is_repeated[codes], firsts[codes], np.arange(len(codes))))[0]


def merged(labels: Labels, copies: Codes, alike: Array) -> Labels:
    """The first of the copies that are `alike` in their labels gets the weight of them all."""
    codes, firsts = _numbered(copies * (np.int64(alike.max()) + 1) + alike)
    weights: Array = np.bincount(firsts[codes], labels.row_weights(), len(codes))
    return labels._replace(weights=weights)


def _numbered(keys: Array) -> tuple[Codes, Array]:
    codes = np.empty(len(keys), np.int32)
    return codes, number_values(keys, codes)


def _are_distinct(keys: Array) -> bool:
    ordered = np.sort(keys)
    return bool(np.count_nonzero(ordered[1:] == ordered[:-1]) < LEAST_SHARE * len(keys))


def _glances(rows: Any, kinds: Mapping[Any, Any]) -> Iterator[Array]:
    """Quick hashes, which show of most data that it has no copies."""
    if isinstance(rows, Frame):
        plain = _columns(rows, kinds)[0][:PARTS]
        yield sum(map(_of_column, plain, range(PARTS)), np.zeros(rows.n_rows, np.uint64))
    elif isinstance(rows, Matrix) and not rows.is_sparse:
        direction = np.random.default_rng(0).random(rows.n_columns)
        weigh = partial(np.einsum, "ij,j->i", dtype=np.float64, casting="unsafe")
        step = max(TALL, CHUNK_CELLS // rows.n_columns)  # a frame's columns are joined in parts
        parts = (rows.source[start : start + step] for start in range(0, rows.n_rows, step))
        sums = np.concatenate([weigh(part, direction) for part in parts])
        yield sums.view(np.uint64) >> np.uint64(12)  # without the bits that rounding may change
    elif isinstance(rows, Matrix) and rows.n_stored:
        X = rows.source
        starts, sizes = X.indptr[:-1], np.diff(X.indptr).astype(np.int64)
        spread = ((i, starts + (sizes - 1) * i // (PARTS - 1)) for i in range(PARTS))
        cells = (_hashed(X.indices.take(at, mode="clip"), i) for i, at in spread)
        yield sum(cells, _hashed(sizes, PARTS)) * (sizes > 0)


def _contents(rows: Any, kinds: Mapping[Any, Any]) -> tuple[Array, list[Any]]:
    """The hashes of all but text, parts by rows; and each column of documents."""
    if isinstance(rows, Matrix):
        return _of_matrix(rows.source, PARTS), []
    plain, texts = _columns(rows, kinds) if isinstance(rows, Frame) else ([], [rows])
    parts = np.zeros((max(1, min(PARTS, len(plain))), rows.n_rows), np.uint64)
    for at, column in enumerate(plain):
        parts[at * len(parts) // len(plain)] += _of_column(column, at)
    return parts, [list(map(str, column.corpus.strings)) for column in texts]


def _columns(table: Frame, kinds: Mapping[Any, Any]) -> tuple[list[Any], list[Any]]:
    """Those in use that aren't text, and those that are."""
    used = [key for key, kind in kinds.items() if kind != "ignore"]
    positions, plain, texts = table.positions(list(kinds), used), list[Any](), list[Any]()
    for key in used:
        is_text = kinds[key] == "text" or not isinstance(kinds[key], str)
        (texts if is_text else plain).append(table.column(positions[key]))
    return plain, texts


def _blurred(parts: Array, texts: list[Any]) -> Iterator[Array]:
    """Hashes of the rows without one part, or without a text's first or last word."""
    of_texts = list(_of_texts(texts))
    whole = parts.sum(axis=0) + sum(of_texts, np.uint64(0))
    yield from whole - parts
    heads = ([text.rpartition(" ")[0] or text[:-WORD] for text in column] for column in texts)
    tails = ([text.partition(" ")[2] or text[WORD:] for text in column] for column in texts)
    for cut in (heads, tails):
        yield from (
            whole - full + rest for full, rest in zip(of_texts, _of_texts(cut), strict=True)
        )


def _of_texts(texts: Iterable[list[str]]) -> Iterator[Array]:
    for at, column in enumerate(texts):
        number_objects(column, codes := np.empty(len(column), np.int32))
        yield _hashed(codes, -1 - at)


def _of_column(column: Any, at: int) -> Array:
    if not column.holds_strings and column.sort == NUMBERS:
        with suppress(ValueError):  # an infinity may be a category
            return _hashed(column.numbers(), at)
    return _hashed(column.categories[0], at)


def _of_matrix(X: Any, n_parts: int) -> Array:
    n_rows, n_columns = X.shape
    is_sparse, parts = hasattr(X, "indptr"), np.zeros((n_rows, n_parts), np.uint64)
    step = 1 + CHUNK_CELLS * n_rows // ((X.size if is_sparse else n_rows * n_columns) + 1)
    for start in range(0, n_rows, step):
        if not is_sparse:
            starts = np.unique(np.arange(n_parts) * n_columns // n_parts)
            cells = _hashed(X[start : start + step], np.arange(n_columns))
            parts[start : start + step, : len(starts)] = np.add.reduceat(cells, starts, axis=1)
        else:
            ends = X.indptr[start : start + step + 1]
            values, columns = X.data[ends[0] : ends[-1]], X.indices[ends[0] : ends[-1]]
            places = np.repeat(np.arange(start, start + len(ends) - 1) * n_parts, np.diff(ends))
            places += columns.astype(np.int64) * n_parts // n_columns % n_parts
            np.add.at(parts.ravel(), places, _hashed(values, columns))
    return parts.T


def _hashed(values: Array, places: Any) -> Array:
    """Of numbers in their columns, to be summed. A zero gives 0, stored or not."""
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)
    for factor in (STEP, (2 * np.atleast_1d(places) + 1).astype(np.uint64) * STEP, STEP):
        bits ^= bits >> np.uint64(32)
        bits *= factor
    return bits
